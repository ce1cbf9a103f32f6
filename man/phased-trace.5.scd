phased-trace(5)

# NAME

phased-trace - the file that phasectl record writes

# DESCRIPTION

*phasectl record* writes a native trace: the exact input of the phase detectors, with the settings
of the run and the mappings that name its addresses. *phasectl analyze* replays it to the same
transitions. A trace tells what a program was doing and where its code lay, so it is created
readable only by its owner.

A trace that was cut short, at any byte, opens up to the cut with a warning. A damaged one is
refused with the offset of the damage. A release reads every earlier version of the format, and
refuses a later one by its number.

# NATIVE FORMAT, VERSION 2

Version 1 is the same, without the tags 8 to 13 and the memory estimates.

## Types

u8, u16, u32, u64
	Unsigned integers, with the least significant byte first.

number
	An unsigned integer of up to 64 bits in LEB128: seven bits a byte, the lowest first, with the
	top bit set in all bytes but the last.

difference
	The change _d_ in a value since it was last stored, modulo 2^64 and taken as signed. It is stored as a
	number: twice _d_ if _d_ is 0 or more, and otherwise one less than twice its magnitude. Every value
	starts at 0, and carries on across blocks and processes.

text
	Bytes in no particular encoding, and a NUL. The longest is 4095 bytes for a path, 255 for a
	setting's value and 63 for anything else.

count
	Twice the count as a number, if it is whole and below 2^53. Otherwise the number 1, and an IEEE 754
	double as a u64.

## Header and blocks

The file begins with the 8 bytes 0x89, *PHASED* and 0x0a, and the version as a u32. Blocks follow,
each of:

. The length of its records, as a u16.
. The bitwise complement of that length, as a u16.
. The 64-bit FNV-1a hash of its records, as a u64.
. Whole records.

Of a block that the end of the file cuts, the whole records are read without the hash.

## Records

A record begins with a u8 tag. Each process has a start, then other records in order of time, then
an end. Those of different processes may interleave. A group is written as one process, under its
first PID. Times are nanoseconds of CLOCK_MONOTONIC, and
all records share one running value for them.

Tags 1 to 6 and 8 to 12 go on with the PID as a number and the time as a difference, and then:

*1*, start
	The process's name as text. Flags as a number: 1, samples have addresses; 2, kernel code was
	sampled; 4, times are real; 8, ticks mark idle time; 16, settings follow; 32, samples may have
	memory estimates. The number of counters, up to 12, and for each its event as text and its role as a number. Then, with flag 16, for each
	setting its name and value as text and the number 1 if it was given or 0 if it was a default; an
	empty name ends them.

*2*, tick
	Nothing more. The process has been idle since its last sample, work or blocked record.

*3*, loss
	The number of samples that are missing here, or 0 if that is unknown.

*4*, exec
	The new program's name as text.

*5*, mapping
	The start, length and file offset of executable memory, as numbers. Its path as text. The size of its
	build ID, up to 20, as a number, and those bytes. For an ELF file that has none, they are *digest:*, a
	zero byte, and an 8-byte hash of its executable segments.

	Three paths serve only to name code. *[boot]* has no length, the boot's ID in place of a build ID,
	and the wall clock less CLOCK_MONOTONIC as its offset. *[kernel.kallsyms]\_text* has no length,
	and the kernel's address and build ID. One that begins with *//jit/* is an entry of the process's
	JIT map, whose name follows; these come just before the end.

*6*, end
	Nothing more.

*8*, gap; *9*, end of the gap
	Nothing more. Between them the process may work without giving samples. Only the time that
	samples stand for was observed there.

*10*, thread
	A TID and the PID of its process as numbers, then the thread's name and its program's as text. It
	comes before the thread's first sample, and again if either name has changed.

*11*, work
	CPU time that no sample stands for, as a number, which may be 0. The process has been at work up to
	now, and the time counts for the phase that is running.

*12*, blocked
	The wait, and how long it has lasted, as numbers. The process has stopped in the middle of its work.
	The waits are 1 other, 2 disk, 3 stopped, 4 frozen, 5 sleep, 6 lock, 7 child, 8 socket, 9 pipe, 10
	poll and 11 write. A reader takes an unknown one as 1.

*13*, stack
	Its level, from 0 to 7: it stands for 2 to that power times the CPU time of a stack at level 0. Then the
	number of frames, from 1 to 64, and the address of each as a difference from the one before, or from 0.
	The first is the code that was running, and each later one lies inside a call that led there. It counts for
	the phase of the process's last sample.

Tag *7* stands alone, as the last byte of a complete file.

The roles are 0 other, 1 cycles, 2 instructions, 3 L1 misses, 4 branches, 5 branch misses, 6
last-level misses, 7 stalls, 8 page faults, 9 context switches, 10 stalls on memory and 11 cache misses at
an unknown level. A counter that has a role gets 10 or 11 if its name says so. A reader takes an unknown role as
0, gives a missing setting its own default, and skips an unknown setting, with a warning if it was
given.

## Samples

A tag of 0x80 or more is a sample, of kernel code if it has the bit 0x40. Each of its low six bits
says that a difference follows for one field, in this order. The other fields are as in the last
sample.

[[ *Bit*
:[ *Field*
|  0x01
:  PID
|  0x02
:  TID
|  0x04
:  CPU, or 65535 if unknown
|  0x08
:  Kind of core
|  0x10
:  Mask of the counters that were measured; bit 12 says that their counts are estimates, and bit 13 that there is a memory estimate
|  0x20
:  Span: the CPU time that the sample stands for

Then come the time at the end of the span and the instruction address, as differences, the memory
estimate if there is one, and a count for each counter in the mask, from the lowest. Kernel and user
addresses have a running value each.

A memory estimate is one number: 64 times the percentage of the span that waited for memory, plus the
binary logarithm of the bytes over which the code's data is scattered, or 0 if it is not. A trace holds
no register and no address of data.

# SEE ALSO

*phasectl*(1), *phasectl-analyze*(1)
