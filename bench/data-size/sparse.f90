! SPDX-License-Identifier: GPL-2.0-or-later
! Multiplies a sparse matrix, with eight random columns in a row, by a vector.
program sparse
   use iso_fortran_env, only: int64, real64
   implicit none

   integer, parameter :: width = 8, block = 128

   type system
      integer, allocatable :: columns(:, :)
      real(real64), allocatable :: values(:, :), x(:), y(:)
      integer :: done = 0
   end type

   character(5), parameter :: labels(0:1) = ['small', 'large']
   type(system) :: systems(0:1)
   character(4096) :: argument
   real(real64) :: start, length, before, after
   integer :: truth, turn, steps

   call fill(systems(0), block, 512)
   call fill(systems(1), 8192*block, 48000000)
   call get_command_argument(1, argument)
   open (newunit=truth, file=argument, status='replace')
   write (truth, '(a)') 'time,label,steps,cpu'
   do turn = 0, command_argument_count() - 2
      call get_command_argument(turn + 2, argument)
      read (argument, *) length
      call cpu_time(before)
      start = now()
      steps = 0
      do while (now() < start + length)
         call step(systems(mod(turn, 2)))
         steps = steps + 1
      end do
      call cpu_time(after)
      write (truth, '(f0.6, ",", a, ",", i0, ",", f0.6)') &
         start, labels(mod(turn, 2)), steps, after - before
   end do
   write (truth, '(f0.6, ",end,0,0")') now()

contains

   ! GNU Fortran reads CLOCK_MONOTONIC.
   real(real64) function now()
      integer(int64) :: count, rate

      call system_clock(count, rate)
      now = real(count, real64)/rate
   end function

   subroutine fill(s, rows, columns)
      type(system), intent(out) :: s
      integer, intent(in) :: rows, columns

      allocate (s%values(width, rows))
      allocate (s%x(columns), s%y(rows), source=1.0_real64)
      call random_number(s%values)
      s%columns = 1 + int(s%values*columns)
   end subroutine

   subroutine step(s)
      type(system), intent(inout) :: s
      integer :: round, row

      do round = 1, 40
         do row = s%done + 1, s%done + block
            s%y(row) = dot_product(s%values(:, row), s%x(s%columns(:, row)))
         end do
         s%done = mod(s%done + block, size(s%y))
      end do
   end subroutine
end program
