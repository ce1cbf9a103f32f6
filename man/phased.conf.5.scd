phased.conf(5)

# NAME

phased.conf - rules, settings and limits of phased

# SYNOPSIS

_/etc/phased/phased.conf_++
_/etc/phased/phased.conf.d/\*.conf_

With *phased --user*, the same under _~/.config/phased_.

# DESCRIPTION

The files hold sections of _NAME_ = _VALUE_ lines. The drop-ins are read after the main file, in order
of name, and a section that comes again amends the earlier one. Names are in any letter case, and a
value may be in quotes. A *#* or *;* starts a comment at the start of a line or after a blank. A line
has at most 198 bytes besides its comment.

```
[rule database]
unit = postgresql@*
min-phase = 500ms

[rule collectors]
command = java
threads = GC*
```

# [rule NAME]

A rule attaches to every process that fits all of its keys below, within a second, whether the
process was running already, starts later, or comes to fit by an exec. The first rule that fits
applies. Any other key is *model-file* or one of the SETTINGS. There can be 1,024 rules.

All but *user* take shell patterns, as in *glob*(7).

*unit*
	A systemd service, scope or slice; without a suffix, a service. With *--user*, a user unit.

*cgroup*
	A path in systemd's cgroup hierarchy, or anything below it. A process that is moved there
	while it sleeps is attached when it next runs, or within half a minute.

*executable*
	The whole path of the program. Symbolic links are resolved when the file is read. For a
	script it is the interpreter.

*command*
	The name that *ps -e* shows, of which the kernel keeps 15 bytes. Any process can give itself
	any name, so on a shared machine add *user* or *unit*.

*user*
	The effective user, by name or number.

A rule with *unit* or *cgroup* makes one target, a group, of all that it matches; see GROUPS. Any other makes
a target of each process, unless it has *group=yes*.

*model-file* is the absolute path of a model from *phasectl-train*(1), which then names the phases in
place of the detector. It is read with the configuration, so the daemon's user must be able to read it. If
a reload finds it changed, the rule's targets start afresh. A process that runs another build is watched
without the model, and *phasectl status* says so.

A process stays a target until it exits, is detached, or fits no rule at a reload. One that root has detached
is left alone until the next reload, even through a restart. One that could not be attached is tried again
after 30 seconds.

# GROUPS

With *group=yes*, a process and all its descendants, present and future, are one target with one stream of
phases. Their samples are pooled by file and offset, so the processes may run different programs, or be in
containers. It is the default for rules with *unit* or *cgroup*, for *phasectl attach --unit*, and for a command
that *phasectl* runs, unless *children=no* is given.

A group's PID and name are those of its first process, even after that has exited. That PID or any member's
stands for the whole group in every verb. If the first PID passes to a process of another target, it stands for
that one.

A process belongs to one target at most. A descendant that is a target already stays apart, and one that
an earlier rule matches within its first second goes to that rule.

With events on each thread, a new process is sampled from a few milliseconds after its start. What it did before
is missing from the rates and lowers the coverage; one that has exited by then is missing from both.

While a group is paused or polled (see RATE CONTROL), a new process is found only through a parent that is still
running. So one that daemonises then is left out, unless the group's rule or unit matches it.

A rule's group
	It has all that the rule matches, even in several units, and their descendants. It keeps its path and
	its phases while the service reloads or restarts, and is idle while it has no process. It starts afresh if
	the rule's keys are changed to leave out one of its processes. *pause* and *detach* hold for the service's
	later processes too, and after *detach* the rule does nothing until the next reload.

Any other group
	It ends when its last process has exited.

# [defaults]

SETTINGS for every target, unless its rule or *phasectl attach* gives another value.

# [limits]

The *user-* limits bind each member of group *phased*, over all of that user's targets and their followed
children, so that none can use up what the daemon needs for the others. Any user can start processes that fit
a rule, so those have the *rule-* limits. What root attaches to is bound only by *targets*. A new value binds
only what is attached, resumed or restored after it.

An attach past a limit fails with *io.phased1.Error.LimitExceeded*, names the key, and changes nothing. A
later thread, child or rule's process that does not fit is left out. The log says so, and for a minute so does
the status of that user's targets.

*targets*=4096
	Targets in all.

*user-targets*=64; *user-threads*=4096
	Targets, and their threads. This bounds descriptors and locked memory, since a member's ring
	buffer has at most 64 KiB. With *backend=papi* a thread counts as 8. A group is one target.

*user-rate*=256000; *user-signals*=3200
	The sums of the targets' *max-rate* and *max-signals*. A target's coming and going takes three signals
	that cannot be held back. So beyond a first *user-targets*, new targets come no faster than a third of
	*user-signals* a second.

*rule-targets*=1024; *rule-threads*=16384
	The targets, and their threads, that rules find among the processes of one user other than root.
	Children that are followed from root's targets count too. So does each process that a rule's or root's
	group takes in, as one target of its own user, so that no user can crowd the others out of a group. A
	process counts for its real user, or for the one who made its user namespace. Unless it is given,
	*rule-targets* is a quarter of *targets*. Those that are not groups share *user-signals* signals a second.

*history-days*=7; *history-megabytes*=64
	The age and the size of the history, which *phased-history*(5) describes. If either is 0, nothing is
	stored or listed, and the file stays as it is. A megabyte is a million bytes.

A target of the chunks detector counts as its _weight_, in targets and in samples. That is 1 by default; with
*overlap*, 0.64 + 0.12 × *chunk-size* / (*chunk-size* - *overlap*), rounded up; *factor* × *chunk-size* /
1,024 if that is more; and at least 25 with *breakup=complete*. For any live process, the weight may be 50,
and its product with the highest rate 200,000.

# SETTINGS

The same names serve *phasectl --set* and the *Attach* method. Each is shown with its default, and
*phasectl settings --json* gives the ranges. A time has a unit: *us*, *ms*, *s*, *min* or *h*.

A reload keeps a target's phases if only *rate*, *cycles*, *max-rate*, *steady-rate*, *steady-after*,
*budget*, *cpu-wide*, *threads*, *children*, *idle-after*, *min-phase*, *max-signals* or *log* change. Any
other change ends the target and starts a new one on the same process.

## Sampling

*backend*=auto
	*hardware* samples every so many cycles, and counts the PMU's events. *software* samples by the
	thread's CPU time. Both count page faults and context switches. *auto* takes the first that works.
	*papi* is *software* with PAPI's counters; see EVENTS.

*rate*=1000
	Samples for each second of a thread's CPU time. With a PMU it becomes cycles at the highest clock
	speed seen, so a slower CPU gives fewer samples. It is held to half of
	*kernel.perf_event_max_sample_rate*, since the kernel throttles short of that cap.

*cycles*=0
	With a PMU, the cycles between samples. 0 follows *rate*.

*max-rate*=4000
	Samples a second over all threads, which share it when many are busy. Unless it is given, it
	is never below what *rate* or *cycles* asks for one thread.

*steady-rate*=251, *steady-after*=20ms
	The rate once a phase has lasted this long, and 100 ms in all its visits. One sample that does not fit
	the phase brings *rate* back. A prime keeps it out of step with the kernel's tick and with timed
	loops. Unless it is given, it goes on falling as the phase ages; see RATE CONTROL.

	The *chunks* and *wavelet* detectors cannot ask for the full rate back, so for them *steady-after* is
	2s unless it is given, and the rate falls no further. The same holds for *phasectl record*, and with a
	model.

*budget*=2
	The percentage of the time, or of the CPU time if that is more, that sampling may add to a target's
	context switches. Each one stops and starts the thread's events. See RATE CONTROL.

	If *rate* or *cycles* is given, neither *steady-rate* nor *budget* applies unless one of its own
	settings is given too.

*cpu-wide*=auto
	Whether a target that switches often may be sampled by a clock on each CPU that it uses. A BPF filter
	keeps the samples of other processes in the kernel. Such samples count no page faults, context switches
	or chosen *events*, so *auto* means *yes* unless *events* or *backend=papi* is set. It takes CAP_PERFMON
	and CAP_BPF, and never applies to a target that a user other than root attached to the system service.

*events*=
	The events to count in place of the usual ones, with commas; see EVENTS.

*threads*=\*
	Sample only the threads whose names fit this pattern. A new thread's first few milliseconds can be
	missed.

*children*=no
	Without *group*, make each descendant a target too, with the same settings. It is *yes* for a command that
	*phasectl* runs. Either setting takes a descriptor for each CPU and each thread that the process had at the
	attach, but at most 256 beyond the first thread's. The children of further threads must live long enough to be
	attached, or theirs are missed.

*group*=no
	Make one target of a process and all its descendants, or of all that a rule matches. See GROUPS, also for
	where it is *yes*.

*kernel*=yes
	Sample kernel code, where that is allowed.

*memory-estimate*=yes
	Estimate *memory_share* from the registers of each sample, as *phased-phases*(7) describes. With
	*no*, registers are never taken for it.

*stacks*=yes
	Take a few dozen call stacks while a phase is new, to name it after its caller. See NAMES OF PHASES in
	*phased-phases*(7).

## Phases

*detector*=combined
	*working-set*, *wavelet*, *combined*, *chunks* or, for a whole trace, *heck*. *phased-phases*(7) says
	which to choose.

*sensitivity*=1
	From 0.25 to 4. It divides every step that the *wavelet* detector needs, in counter rates and in the memory
	estimate: 2 finds steps half as large, and 0.5 only those twice as large. A step must still stand out from
	the noise. It has no effect on changes of code. *phased-phases*(7) has the steps.

*idle-after*=100ms
	The time without work after which a target is idle. After a light load it takes longer, as
	*phased-phases*(7) says.

*min-phase*=0s
	Announce a phase only once it has lasted this long.

## The daemon

*max-signals*=50
	Transitions, merges, changes of class, execs and pauses announced a second. Past that, only the latest
	state is sent, and at once if the target ends.

*log*=no
	Log each transition.

*remember*=yes
	Start each target from the phases that the daemon has learnt of its program, so that ids outlast a restart;
	see REMEMBERED PHASES in *phased*(8). With *no*, a target's ids last only as long as it does.

## The chunks detector

The letters are those of the paper; see *phasectl-analyze*(1).

*chunk-size*=50; *overlap*=0
	G, the samples in a chunk, and K, how many of them it shares with the one before. Samples at the end
	that do not fill a chunk are in no phase.

*model*=weighted
	M, the similarity of two chunks. *weighted* is the sum, over their values, of the lesser count,
	divided by the chunk size. *normalized* is the sum of the lesser share; *breakup=average* uses it in
	place of *weighted*. *unweighted* is the share of the new chunk's values that were there before.

*threshold*=0.25
	T, the least similarity within a phase. The default suits sampled addresses; most of the paper's
	examples use 0.6. With the default *model* and *breakup* it must exceed *overlap* / *chunk-size*, or
	all chunks would be similar.

*breakup*=consecutive
	B: a chunk is compared with the one before, with each in its phase (*complete*), or with the whole
	phase (*average*).

*factor*=2
	F, the least length of a phase, in chunks.

*grain*=1
	The bytes of code that count as one value.

## The heck detector

*counter*=
	The event to analyse; if it is empty, the first there is of L1 misses, last-level misses,
	instructions, page faults and any other.

*scales*=3; *iterations*=100
	How many wavelet scales, up to 5, and how many thresholds are tried.

*neighbourhood*=8
	The samples on each side that a peak must top.

*deviations*=4
	The highest threshold, in standard deviations of the detail. The paper gives no value for this,
	*iterations* or *neighbourhood*.

## Imported files

*interval*=1s
	The length of a row in a file that has no times.

# RATE CONTROL

The _mode_ follows from what a target's context switches cost, which is worked out from their number and
from the measured cost of a sample and of setting up the PMU. Where CPU-wide sampling is possible, opening the events of new threads and of
a group's new processes counts too.

[[ *Mode*
:[ *Sampling*
:[ *Left when*
|  Threads
:  Events on each thread. Past *budget*, at no more than *steady-rate*
:  Switches take a quarter of *budget* and CPU-wide sampling is cheaper, or they take all of it. Without CPU-wide sampling: to probing, if even *steady-rate* exceeds *budget*
|  CPU-wide
:  A clock on each CPU that it uses
:  Events on its threads have been cheap for 2 s, or up to 64 s if it keeps coming back
|  Probing
:  Events on each thread, at *rate*, or four times that if the kernel is not sampled
:  It has had 16 samples and its phase is steady, or it has spent two seconds' *budget*: to polling
|  Polling
:  None. Its switches and CPU time are read from _/proc_ every 16 ms
:  It stops switching, as in a stall: to threads. Or *budget* allows another probe, which comes early if the CPU time between switches changes by 40%

So a target that is polled has its stalls reported on time, and other changes at the next probe, up to
several seconds late. Stalls may overdraw *budget* by 50 seconds' worth; after that, only those that last
100 ms are sampled.

The rate follows from the age of the phase. Below one CPU of load, and down to a quarter, it is by the wall
clock, so that a light load is known as soon as a heavy one. It never exceeds *rate*. Where a PMU's samples
are slow, as in some virtual machines, the default *rate* is lowered until they take 5% of a thread's time.

[[ *Age of the phase*
:[ *Samples a second*
:[ *Read every*
|  A change may be under way, or a thread or process has started in the last 250 ms
:  *rate*
:  4 ms
|  *steady-after*
:  *steady-rate*, 251
:  16 ms
|  2 s
:  167
:  48 ms
|  4 s
:  100
:  64 ms
|  8 s
:  63
:  80 ms
|  Idle
:  *rate*
:  Never

# EVENTS

A PMU counts *cycles* and *instructions*, and then these, in this order, as far as it has them and has room.
_Rates_ stands for *L1-dcache-load-misses*, *branches* and *branch-misses*.

[[ *CPU*
:[ *First, for the class*
:[ *Then*
|  Skylake to Ice Lake, Tiger Lake, Rocket Lake
:  cycle_activity.stalls_l3_miss
:  Rates, mem_load_retired.l3_miss
|  Sapphire to Granite Rapids; performance cores from Alder to Meteor Lake
:  memory_activity.stalls_l3_miss
:  Rates, mem_load_retired.l3_miss
|  Performance cores of Lunar, Arrow and Panther Lake
:  memory_stalls.mem
:  Rates, mem_load_retired.l3_miss
|  Efficient cores of Alder and Raptor Lake
:  mem_bound_stalls.load_dram_hit
:  Rates, mem_load_uops_retired.dram_hit
|  Efficient cores from Meteor to Panther Lake; Sierra Forest, Grand Ridge
:  mem_bound_stalls_load.llc_miss
:  Rates
|  Zen 2 and 3
:  ls_dmnd_fills_from_sys.dram_io_all
:  Rates
|  Zen 4 to 6
:  The same, and ex_no_retire.load_not_complete
:  Rates
|  Neoverse V1, V2, N2, and any Arm PMU that lists the event
:  stall_backend_mem
:  Rates, LLC-load-misses
|  Neoverse N1, and any other that lists stall_backend
:  LLC-load-misses, stalled-cycles-backend
:  Rates
|  Any other
:  LLC-load-misses
:  Rates

On a hybrid Intel CPU, a counter has the name of the performance cores' event. Where the kernel may lack a generic
event, the core's own is opened under that name: *mem_load_uops_retired.l1_miss* on Intel's efficient cores, and
*br_retired* on Arm. The codes were checked against the kernel's, Intel's and libpfm4's tables, and have run only on a
simulated PMU. An emulated arm64 PMU has counted cycles and instructions, also through PAPI; a real one has counted nothing.

The last events give way first. With SMT and the NMI watchdog, Skylake loses its last-level misses and
*branch-misses*, Zen 2 and 3 lose *branch-misses*, and Zen 4 and 5 both branch counters. *sysctl
kernel.nmi_watchdog=0* frees one counter. Whatever the reason why a default event fails, sampling goes on
without it, on the software clock if need be, and the target's notes say so.

*events* replaces all but *cycles* with up to 11 others. Include *instructions*, so that rates are per
instruction. A name is one of perf's (*LLC-loads:u*, *major-faults*), a raw number (*r1a8*), a core PMU's
event or terms (*cpu/event=0xd1,umask=8/u*), or one of libpfm4's (*MEM_LOAD_RETIRED:L1_MISS*). With
*backend=software*, they are counted under the software clock.

The names in the table also work on their CPUs. An event gets its role in rates and classes from its name, or
from _ROLE_*=*_EVENT_, as in *events=instructions,llc_misses=r4843*. The roles are *cycles*, *instructions*,
*l1_misses*, *branches*, *branch_misses*, *llc_misses* (loads that go to DRAM), *memory_stalls* (cycles that wait
for DRAM), *stalls* (cycles that wait for anything), *cache_misses* (at any level), *page_faults*,
*context_switches* and *other*. On the Intel CPUs above, *cache-misses* has the role *llc_misses*. On Zen,
*stalled-cycles-backend* has none, since it counts nothing meaningful there.

A chosen event that cannot be opened or scheduled fails the attach. A raw number that the CPU does not know counts
zero. Tracepoints and uncore events are refused, as they show more than the target's work. A virtual machine's
guest code is not counted in the process that hosts it.

On a hybrid CPU, a named PMU's event is counted on its own cores only. A raw number goes to Intel's
performance cores, and to all of Arm's. On a hybrid Arm CPU before Linux 6.6, generic events other than the
default ones are refused.

Each thread takes a descriptor for each event, and a locked ring buffer, for each type of core. If those run
out, an attach fails, and a later thread is left out with a note.

## PAPI

PAPI's presets mean the same on every CPU that it knows. The default ones are *PAPI_TOT_CYC*, *PAPI_TOT_INS*,
*PAPI_L3_LDM*, *PAPI_L1_DCM*, *PAPI_BR_INS* and *PAPI_BR_MSP*. They give way from the last, and each that is
left out has a note. AMD and Neoverse have no *PAPI_L3_LDM*, so the estimate from registers gives the class there.
*events* replaces them with up to 10 that can be counted together, with roles as above; *papi_avail -a* lists
them. Include *PAPI_TOT_INS*.

*auto* never chooses this back end. PAPI can only poll another process, so its counts are shared among the
samples of one reading, and changes are placed less finely. It takes about 110 kB a thread. It does not work
while *kernel.perf_event_paranoid* is 3, even for root.

PAPI pins its events, so they take counters from a profiler until *phasectl pause*. If other pinned events
took the counters first, the counts are gaps until those are free.

# SEE ALSO

*phased*(8), *phasectl*(1), *phased-phases*(7)
