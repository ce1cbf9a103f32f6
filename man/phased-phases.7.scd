phased-phases(7)

# NAME

phased-phases - what phases, classes, forecasts and function names mean

# PHASES

A phase is a set of code together with a set of counter rates, so the same code on other data can be
another phase. It describes the whole process. Its id is a small number that comes back when the
behaviour does, and never gets a second meaning. The daemon keeps ids through restarts; see REMEMBERED PHASES in
*phased*(8).

A _transition_ goes from one phase to another. Its _onset_ is the estimate of when the new phase began,
and _detected_ is the time of the last sample that the decision used. Times are on the clock of the time
namespace in which *phasectl* or libphased runs, even if the daemon is in another.

Two phases may prove to be one. A _merge_ then says which id is gone, and a process that was in that
phase is now in the one that was kept.

Code is known by its file. A library that takes another's addresses is new code, and the same build at
another address is not. After an exec, all user code is new.

A process has at most 128 phases. The one unused for longest makes room for a new one, and its share
of the time leaves the summary with it.

## Idle

Phase 0 is idle, and every target starts in it. A target is idle when it gets no requests, and runs nothing but
timers that take less than 0.5% of a CPU. Waiting for a CPU is not idle. Idle time begins at the last sample or
request.

A target leaves phase 0 with 8 samples in a row, or with a light load: six requests, each at most 3 s after the
last. Work that gives too few samples to be named counts as the last running phase, until they show otherwise.
A sleeping target is not watched, so a light load is noticed only at its first sample, which takes 1 ms of
CPU time and can be seconds away.

[[ *After*
:< *A target is idle in*
|  A heavy load, or jobs of 50 ms or more
:  *idle-after*
|  Regular requests
:  About 8 times their gap, and at least 0.3 s
|  Requests at random
:  About 16 times their mean gap, and at most 10 s

A request is a wake-up of a thread that waits for a socket, a pipe or a disk. A thread in *poll*(2), *select*(2) or
*epoll_wait*(2) also wakes for its own timers. There, a wake-up is a request if:

- it comes before the timeout;
- the target is already at work, and takes over 2% of a CPU;
- there are more than 10 a second, and the timeouts do not explain them; or
- it follows 200 ms of quiet, and takes 0.35 to 5 ms of CPU time.

The system service cannot read the timeouts of other users' processes. Nor can a plain user where
_kernel.yama.ptrace_scope_ is above 0, except for a command that *phasectl* started. A thread's longest wait then stands
in for them. So up to 10 cheap requests a second pass for a timer until the thread has been seen to wait for over
a second, which random ones soon bring about, and regular ones never. A timer that is faster, or starts later, passes for requests.

Waits are read from _/proc/PID/task/TID/wchan_. Where that is always 0, as on some older kernels, only CPU
time shows a light load, and the only waits that are found are *disk* and *stopped*.

An imported file with times
	Idle in a gap longer than both *idle-after* and ten sampling periods, unless samples were lost there.
	If the last 32 samples show a light load of at least 0.5% of a CPU, the gap must also be about 32
	times their usual one. Never blocked.

A file without times, or the *heck* detector
	Never idle or blocked.

## Blocked

A target is blocked when it has stopped in the middle of its work for 100 ms, and no other thread goes on with
it. Each kind of wait is a phase of its own, with the class *blocked*. The transition's *wait* names it.

[[ *Wait*
:[ *What the thread waits for*
:< *When that counts*
|  disk
:  Storage, or anything else that cannot be interrupted
:  Always
|  write
:  Room in a pipe or a socket
:  Always
|  stopped
:  SIGCONT, or a debugger
:  Unless the target was idle
|  frozen
:  The thawing of its cgroup
:  Unless the target was idle
|  sleep
:  A time, or a signal
:  If it is unusual
|  lock
:  A futex, a semaphore or a file lock
:  If it is unusual
|  child
:  A child process
:  If it is unusual
|  socket, pipe
:  Input from one of them
:  If it is unusual

A wait is unusual if that thread mostly waits for requests somewhere else, or if the process watches sockets with
*epoll*(7) and no thread is waiting there. A program that only computes and sleeps is idle in between. So is a
server that waits for something else in its usual place, such as an event loop that awaits a reply.

## Time that was not observed

This counts for no phase, not even phase 0, and the CPU time in it lowers the target's _coverage_. Shares,
lengths and rates are of the observed time. It arises while a target is paused, when a ring buffer overflows,
while only threads that are not yet sampled run, and where an imported file says that samples were lost.

Where a target is polled (see *phased.conf*(5)), the time between probes counts for the phase that was last
found, and still lowers the coverage.

## min-phase

With this setting, a phase is announced only when it has lasted that long, with its true onset. A shorter
visit or sleep counts as part of the phase that it interrupted.

If short visits follow one another for twice *min-phase* without a return, the one then running is announced,
so that a phase that is over does not stay for ever. Short stretches of work count together if the pauses
between them are shorter still. Onsets are always at least *min-phase* apart, even if one must be put later.

# CLASSES

The class says what limits a phase. The first row that was measured, and fits, decides. The thresholds depend
on the present class, so that a phase near one does not keep changing class.

[[ *Measure*
:[ *Class*
:[ *At first*
:[ *To stay*
:[ *From compute*
|  Samples in the kernel
:  kernel
:  ≥ 60%
:  ≥ 40%
:  ≥ 60%
|  *memory_share*
:  memory, else compute
:  ≥ 0.5
:  ≥ 0.4
:  ≥ 0.55
|  The least of the bounds below
:  compute
:  < 0.5
:  < 0.55
:  

Anything else is *unknown*. With a PMU, *memory_share* comes from the first of these that was counted:

[[ *Counted*
:[ *memory_share*
|  Stalls on memory
:  Their share of the cycles
|  Last-level misses and all stalls
:  The least of the bounds
|  Last-level misses
:  _m_ / (_m_ + 5), for _m_ misses in 1,000 instructions, but at most the least of the bounds

The last row is rough, since misses overlap. A streaming program that the prefetcher keeps fed is *compute*.
Where these counters are absent, or missed over half of the time, the estimate from registers is used. So it
is for a target that is sampled CPU-wide.

Three measures bound the share from above: 400 cycles for each last-level miss, or each of perf's
*cache-misses*; the share of all stalled cycles; and, without that, 1 - IPC / 3. They never make a phase
*memory* by themselves. A chain of divisions also stalls and has a low IPC, and *cache-misses* counts the
last level on Intel, but L2 on AMD and L1 on Arm. Few stalls beside an IPC under 0.5 decide nothing.

A transition's class rests on all visits to the phase so far. Up to 192 samples, it is decided again each time
that the phase has doubled in length. It also changes when three windows in a row disagree with it. A window
has at least 100 ms and 64 samples, or 2 rows of counters, and is skipped if a counter went missing. While the
counters suggest that a new phase has begun, it takes up to 20 windows, so that the old phase does not get the new
one's class. In a summary, the class follows from the rates beside it, by the column _At first_.

# WAITING FOR MEMORY

Each phase and transition has the rate *memory_share*: the share of its CPU time that waits for memory, from 0
to 1. It has one of two sources, which *phasectl status* and each table of phases name.

*counters*
	The PMU's, wherever they tell of memory and ran for enough of the time.

*registers*
	Otherwise it is an estimate, from how widely the addresses in the samples' registers are scattered. It
	needs no PMU. It is a share of time, and never a count of misses.

With neither, the rate is absent. For a live process a note then says why. Text from *perf script* and
recordings from 0.2.0 have no registers.

Where the estimate is 0.2 or more, a phase also has the rate *data_bytes*: the size of the data over which its
waiting code ranges, good to about a factor of two. Such a phase, and any of class *memory*, lists up to five
functions under *WAITING FOR MEMORY*, each with its share of the phase's waiting. Both always come from registers.

```
chase (phase 2)   after 1.5 s; memory; memory_share 0.98 over 512 MiB; new
```

*phasectl doctor --self-test* shows how well each source does on this machine.

## The estimate from registers

A clock's interrupt waits for the oldest instruction, so samples pile up just behind a load that misses. There some
register holds the load's address or index. A sample counts as waiting if that register's values, at that instruction,
are scattered without order over much data. Waits begin at an eighth of the last-level cache, taken as at most 32 MiB,
and are full at half of it. While a quarter of the samples wait on data that is larger than the cache, a quarter of
those sizes will do for other data, which is then evicted. This works for compiled, interpreted and generated code
alike.

Where a sample lands depends on the CPU. So the estimate is first tried, for about 4 ms, on a loop whose waits are
known from its timing. If it is wrong there by 0.3, it is not used, and a note says so. It has been measured
on AMD Zen 3 and Zen 5 virtual machines alone. On arm64 it has run only under emulation.

It is too low for:

- data that misses the first caches but fits the last, and time in the kernel. Both count as not waiting;
- a sweep that the prefetcher follows. That counts only from 22 GB a second, and for 0.8 from 42. At a low sampling
  rate, a fast sweep that turns into random access at the same instruction can still pass for one;
- code whose misses are spread over many instructions with under 1% of the samples each, or fall on a fence;
- a load that overwrites its own index, unless the array's base and length are in registers and nearly all
  samples land there.

It is too high for a short loop that computes while it holds a scattered pointer, for a runtime that does little but
allocate, and for a loop that only divides by the length of an array whose address it holds. A runtime's collector and
compiler threads do wait, and count for their share of the target's time.

Registers hold secrets; REGISTERS in *phased*(8) says how they are kept.

# FORECASTS

From a phase's second visit on, its transition gives an expected length and the likely next phase. These come
from the visits to that phase among the last 256. A visit weighs three times as much for each of up to six
phases before it that match the present ones, and 0.9 times as much for each later visit. The next phase is
the one with most weight, and the length is the weighted median.

A summary compares this with repeating what happened on the last visit. _Length error_ is the sum of the
absolute errors over the sum of the lengths.

# PROGRAMS, PROCESSES AND THREADS

Where more than one program has run in a target, as in *phasectl run -- make -j2*, the summary with *--verbose*, *phases*,
*top* and *report* list each phase's programs, with their share of its CPU time. A program is known by the
name of its process's main thread. One that a process of the same name has started also has its subcommand, as in
*git pack-objects*: that is its first argument, if it has only small letters and hyphens.

A transition's line ends with the processes that have had 15% of the CPU time or more since the onset, as in
*processes cc1[812] 60%, as[815] 40%*. If the target's own process did all the work, it lists that process's
threads instead, unless there was only one. *--json* has the eight largest of both.

# NAMES OF PHASES

A phase is named after the caller that sets it apart, such as *compact*, though its time goes to *qsort*. The
name is the first of these that exists:

. The outermost function that is on most of the phase's call stacks, and on few of any other phase's.
. The innermost function that is on most of them.
. Its most distinctive function outside the kernel, if that takes a tenth of its time; three tenths for the C library's.
. Its program.

Among callers, a script's functions go before a program's, and those before the C library's. *main* and the like
do not count, nor do phases with under 3% of the CPU time. So a name can change as more phases are seen. In a group,
another program than the first goes in front, as in *cc1: yyparse*.

What a JIT's map lists of the runtime itself gives no name: its interpreter, stubs and builtins, Node's own modules,
Python's frozen ones, and a script's top level.

## Call stacks

A phase keeps 24 to 48 stacks, spread evenly over the first 5 s of its visits; when *run* or *record* samples CPU-wide, over
its first third of a second of CPU time. After that none is taken, so the name and the flame graph miss a later caller of
the same code. Stacks have the innermost 64 frames.

*run* and *record* copy the top 24 KiB of the stack and unwind it by the files' *.eh_frame*, so code needs no frame
pointers. Only the addresses of calls are kept. The daemon reads no files: the kernel follows frame pointers for it, and a
chain that does not lead through two callers in mapped code is discarded. To name a service's phases by their callers,
build it and the libraries that it spends its time in with *-fno-omit-frame-pointer*, which Debian's C library is not.
A function without a frame hides its caller from the daemon.

No stack is taken from a process that is not dumpable, while a target is only polled, or with *stacks=no*.

# FUNCTION NAMES

*run*, *record*, *analyze*, *phases*, *top* and *report* list the functions that distinguish each phase from
the others, with their share of its CPU time. A transition gives the phase's name when one stands out. Shares
under 2% are left out, unless the phase has no other. An inlined function counts for the one that holds it.
Long names are shortened to fit the terminal; *--json* has them whole.

A program or library
	Its symbols, demangled for C++ and Rust, or those of a debug file under _/usr/lib/debug_, beside it or
	in _.debug_, found by build id or debuglink; or its MiniDebugInfo. Without any, a name such as
	*gzip+0x4710* gives the function's offset in the file, or that of its page if the file cannot be read.
	A file that has gone is sought by its build id in perf's cache, _~/.debug_. Code that a program moves
	to huge pages keeps its names.

The vDSO
	The symbols of this kernel's, for 64-bit processes that ran on it.

The kernel
	_/proc/kallsyms_, if the caller may see its addresses and the samples are of this boot or, for the
	kernel's core, of this build. Otherwise *[kernel]*.

Scripts, and code from a JIT compiler
	_/tmp/perf-PID.map_, in which later entries win; otherwise *[jit]*. Node.js writes it with
	*--perf-basic-prof*. Java 17 writes it with *-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit*,
	or on *jcmd* _PID_ *Compiler.perfmap*; run that before *phases*, or before *record* ends. Python 3.12 and
	later write it with *-X perf*. A forked child has its parent's entries. A function is named as in its
	source, such as *parse* or *Page.render*, whichever tier compiled it, and its file is the script if the map
	gives that. One of JavaScript that has no name is called after its place, as in *app.js:12:5*. A recording has
	the entries at its end, so the transitions that *analyze* reads from a pipe lack these names.

Text from perf script
	The symbols in the text; else as above, given *--show-mmap-events* or call chains; else the file's
	name. The first 1,048,576 different addresses of each process are named.

If *DEBUGINFOD_URLS* is set, *phasectl* asks those servers for the debug files and programs that it lacks, which
tells them the build ids. Otherwise nothing is fetched, and the daemon never fetches anything.

When a tenth of the CPU time has no names for one reason, a line under the table of phases gives that reason, and
what to install or pass. Failing that, it says if as much has no callers for lack of frame pointers.

A wrong name is worse than none, so:

- A file is used only if its build id is the recorded one or, without an id, if it was not written after the
  sample. Text from perf script shows neither unless *perf record* had *--buildid-mmap*, so keep its field
  *sym*.
- A JIT map must be a regular file of the process's user or of root, written since the program started. Only
  its last 64 MiB are read. *record* copies the sampled entries into the trace; a trace is never named from
  _/tmp_. A _perf.data_ is, by a map that existed when it was written.
- A process in other namespaces is named by the files that it sees itself.
- In a group, generated code has no name where two members' maps disagree. *phases* and *top* read only the
  maps and the containers of members that still run.
- A sample is named by what was mapped when it ran. *phases* and *top* call the code before an exec
  *[earlier program]*. After 511 different files at one address, later ones have no names.

# DETECTORS

*combined*
	The default: *working-set* and *wavelet* together. The daemon remembers its ids for each build. For
	ids that hold in every *run* or recording, train a model with *phasectl-train*(1).

*working-set*
	Watches code addresses, so it needs no PMU. Choose it if the same code on other data should stay one
	phase. It remembers 28 phases; one that was forgotten comes back with a new id.

*wavelet*
	Watches counter rates and the memory estimate. Choose it if there are only counters.

*chunks*, *heck*
	Published methods, for comparison and study; see *phasectl-analyze*(1).

## Limits of working-set

Phases of 25 to 50 ms may count as phases or as parts of one, and shorter ones never count. A recurring
interruption of that length is announced once, and must then last longer to be announced again.

A garbage collection that stops the program for 150 ms or more is a phase, which *min-phase* can hide. A
shorter one counts as part of the phase that it interrupts, unless:

- it runs in the program's own thread, as in CPython or Ruby, or stops a pool of workers none of which keeps
  an eighth of a CPU. It is then like any other new code, and can be reported from 60 ms, or from 25 ms early
  in a visit, and its stages can be phases of their own;
- others follow it so closely that the program falls 250 ms behind an eighth of a CPU;
- sampling started during a collection, and the collector keeps an eighth of a CPU.

A _second activity_, such as a vacuum or a snapshot, is work that threads which were not busy begin in other
code, while the rest go on. If it takes a fifth of the CPU time, it is a transition after 700 ms, with its true
onset, and its end is a return to the old id. A shorter one is taken for a JIT compiler or a concurrent
collector, and one of those that runs for longer is reported. In a process's main thread, as when a server forks
to save, 210 ms are enough once the phase has 256 samples.
In an old phase under a light load there are few samples, and about one such activity in
fifteen is reported over 200 ms later. A trained model finds a second activity only after seconds.

These can also make an extra phase: 100 ms of page faults as a heap grows, a hot method that a JIT compiler
has moved, and a loop about as long as the sampling period, for which another *rate* helps.

These changes are found late or not at all:

- Jobs that share most of their code, or of their time in a collector. The first change takes 50 to 150 ms of
  CPU time or is missed, and they may share an id. Short requests that spend nine tenths of their time in the
  same code are one phase: Redis's GET and SET, or PostgreSQL's SELECT and UPDATE of one row.
- Scripts that use an interpreter's operations in the same mix. They are one phase.
- A second activity with less than a fifth of the CPU time, or one that starts in the first 300 ms of a visit.
  The setting *threads* follows it alone.
- Dozens of threads that move to code right beside their old code. The first change takes about 200 ms.

## Limits of wavelet

The setting *sensitivity* divides these steps. The times are for the full rate.

[[ *Series*
:[ *Least step*
:[ *Reported after*
|  Hardware counts
:  A factor of 1.35 to 2.2, by the counter
:  32 to 64 ms
|  The same
:  A clean quarter
:  340 ms; 630 ms in cycles, stalls and events of unknown kind
|  Rows of a table
:  A factor of 1.16 to 2.7
:  4 rows
|  The same
:  A clean quarter
:  56 rows
|  Page faults alone
:  A factor of 2.7
:  320 to 510 ms
|  The estimate of *memory_share*
:  0.3, and 0.4 to be sure
:  50 to 100 ms
|  The estimated size of the data
:  A factor of 16, between 16 KiB and 16 MiB
:  150 ms or more

In noise a large step can take four times as long, or 32 rows. Counts are sampled less often in a phase that has
lasted, and a quarter then takes two to six times as long. The memory estimate brings the full rate back, and
after a phase of several seconds takes about 70 ms longer. It is left aside where cycles or last-level misses
are counted exactly. A change that is found over 1,024 samples after it began gets a late onset.

- It does not see a smaller step, nor a change of spread or period at the same level. A share that drifts slowly
  stays one phase, whose class can change.
- A change of the memory estimate that other code or other threads could explain, as in a garbage collection, must
  last a second. After a visit of under 120 ms, the next change must last twice as long as that visit.
- Code that has run on several kinds of data is named about 40 ms later, once the estimate has shown which it is.
- With a PMU, a sibling hyperthread that stays busy can make a phase, since it changes the IPC.
- A false transition, after spikes or in noise, can leave the same work with a second id.
- In rows with cycles but no cache misses, a change of frequency in memory-bound code looks like a change of
  phase.
- While a process runs on two types of core at once, a change on only one of them can be missed.

# SEE ALSO

*phasectl*(1), *phased.conf*(5), *phasectl-json*(5)
