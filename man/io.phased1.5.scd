io.phased1(5)

# NAME

io.phased1 - the D-Bus interface of phased

# DESCRIPTION

*phased*(8) owns the name *io.phased1*. Its root object, _/io/phased1_, is a manager and an
*org.freedesktop.DBus.ObjectManager* of one object for each target.

To follow phases, subscribe to *PhaseChanged* and then read the present state with
*GetManagedObjects*. While one daemon runs, no path and no phase id gets a second meaning. A new owner
of the name voids them all.

Times are microseconds of the daemon's CLOCK_MONOTONIC. In text that comes from a process, bytes that are not
printable UTF-8 are spelt *\\x*_NN_. Skip keys that you do not know.

On the system bus, only root and group *phased* can call, read or receive anything; see ACCESS in
*phased*(8).

# io.phased1.Manager

*Attach*(u pid, a{sv} settings) → o++
*AttachPidfd*(h pidfd, a{sv} settings) → o
	Makes the process a target, and returns its path. If it is in one already that has these
	settings, that path is returned. *phased.conf*(5) lists the settings; a value is a string as
	written there, a boolean, or a number of type i, u, x, t or d.

	The key *model-fd*, of type h, hands over a trained model: a memfd that holds a *phased-model*(5)
	file of at most 1 MiB, and has the seals *F_SEAL_WRITE*, *F_SEAL_SHRINK* and *F_SEAL_GROW*. The
	daemon opens no path for a caller.

	The key *unit*, of type s, names a systemd unit, and makes *group* default to yes. The process then
	joins the caller's group for that unit, which is made if there is none. Within a second, that group
	takes in the unit's other processes, present and future.

*Detach*(u pid)++
*DetachPidfd*(h pidfd)
	Ends the process's target, with a group's other processes or the children that were followed from it.

*Find*(u pid) → o++
*FindPidfd*(h pidfd) → o
	The path of the process's target. For *Find* and *Detach*, a number that no target's process has
	also stands for the group whose *Pid* it is.

*ListHistory*(a{sv} query) → a(a{sv}a(qayay)a(suaat)a(xxttsussbba{sd}a(usd)at)) targets, a(sutt) totals, s cursor
	One page of past visits. The pages are in order of the visits' starts. Every key of _query_ is
	optional: *since_usec* x and *until_usec* x, since 1970; *name* s and *pid* u, as in
	*phasectl-history*(1); *code* b, true by default; *totals* b; and *cursor* s. The _cursor_ is empty on
	the last page; otherwise repeat the call with it. A user may have 16 calls waiting.

	Each of _targets_ has keys, files, stacks and visits. The keys are *id* t, which is the same on every page,
	*pid* u, *name* s, *rule* s, *path* s, which is empty for an earlier daemon's target, and
	*process_start_usec* t, which is 0 for an earlier boot's. A file has a number, a path and a build id.
	Stacks come by phase set and phase, for the visits on the page, each with its places from the innermost on.

	A visit has its start and end, its length, the number of visits that it stands for, its phase set,
	phase, class and wait, whether it was the first and whether it is ongoing, its rates, its processes
	with PID, name and share, and the places of its code. *phased-history*(5) explains these. Merged
	ids have been replaced. Files and places are left out for a caller who may not see them, and the kernel's
	offsets are 0 but for root in the same boot.

	With *totals*, _totals_ has phase set, phase, visits and microseconds for each phase but the idle one,
	over the whole history of the chosen targets. Add up the rows that name the same phase.

*Version* s
	The daemon's version.

*Refused* a(usss)
	The living processes that a rule matches but could not take: each one's PID and name, the rule, and the reason.

A pidfd cannot come to mean another process. A caller in another PID namespace must use one, and the
PIDs that it reads are those of the daemon's namespace.

# io.phased1.Statistics

Also on the root object.

*GetTotals*() → a{sv} daemon, aa{sv} rules, aa{sv} classes
	Sums since the daemon started, ended targets included. *phasectl-metrics*(1) explains them.

	_daemon_ has *version* s, *cpu_usec* t and *resident_bytes* t. _rules_ has a row for each *rule* s,
	and one for "", with *new_phases*, *samples*, *lost*, *sampled_usec*, *counted_usec*, *memory_known_usec* and
	*memory_wait_usec*. _classes_ has one for each
	*rule* and *class* s, with *targets*, *time_usec* and *transitions*. Those numbers are of type t.

*GetPhaseTotals*() → aa{sv} phases
	The same for the ten main phases of each rule: *rule* s, *phase_set* s, *phase* u, *class* s, *time_usec* t
	and *visits* t.

# io.phased1.Target

## Signals

*PhaseChanged*(u pid, t sequence, t onset_usec, t detected_usec, u from, u to, s class, a{sv} details)
	The process has moved to another phase. _onset_usec_ is the estimate of when that began, and
	_detected_usec_ the time of the last sample that the decision used. Phase 0 is idle, and every
	target starts in it. _class_ is *compute*, *memory*, *kernel*, *blocked*, *idle* or *unknown*.

	_sequence_ counts transitions from 1. When they come faster than *max-signals*, or than the bus
	takes them, the latest is always sent, and a gap shows what was dropped.

*PhasesMerged*(u gone, u kept)
	Two phases have proved to be one. _gone_ will not come again. Merges count towards *max-signals*, and
	keep their order among the transitions. One may be dropped along with the transitions that would have
	named _gone_.

*Ended*(s reason)
	The object is about to go: the process has *exited*, was *detached*, is *denied* to its
	requester after a setuid exec, or sampling *failed*. After *reconfigured* and *stopping* the
	process comes back under a new path.

## Details

[[ *Key*
:[ *Type*
:< *Meaning*
|  confidence
:  d
:  From 0 to 1; the detector's own measure, not a probability
|  detectors
:  as
:  Those that saw it: working-set, wavelet, chunks, model, idle
|  wait
:  s
:  What a *blocked* phase waits for, as in *phased-phases*(7); absent otherwise
|  first
:  b
:  The phase was never visited before, by this target or by another with its set of ids
|  novel
:  b
:  The model does not know this work; absent without a model
|  phase_set
:  s
:  The set of ids that _to_ is from; see *PhaseSet*
|  last_length_usec
:  t
:  The length of the visit that ended
|  expected_length_usec
:  t
:  The forecast length of this visit; absent on a first visit
|  next
:  u
:  The likely next phase; absent on a first visit
|  rates
:  a{sd}
:  Measured since the onset
|  cpus
:  au
:  The CPUs in use since the onset
|  processes
:  aa{sv}
:  Those that did the work since the onset: *pid* u, *name* s, *share* d
|  threads
:  aa{sv}
:  The same for threads: *tid* u, *pid* u, *name* s, *share* d

*processes* and *threads* have the eight that used the most CPU time, the largest first, so one that has a fifth of
the samples is always there. _share_ is of the sampled CPU time. Both are absent where there are no samples.
Ids are those of the daemon's PID namespace. Names are chosen by the target; bytes that are not printable
are written as \\xNN. A name or a PID that is not known is absent.
*phased*(8) says who may see all this.

The rates are *cpu_load* (CPUs), *kernel_share* and *memory_share* (of the CPU time), *data_bytes* (see
WAITING FOR MEMORY in *phased-phases*(7)), *ipc*, *stall_share* and *memory_stall_share* (of the cycles),
_NAME_*\_pki* (per 1,000 instructions: *l1_misses*, *llc_misses*, *cache_misses*, *branches*, *branch_misses*, or a chosen
event) and _NAME_*\_per_sec* (per second of wall time: *cycles*, *page_faults*, *context_switches*, and any
count whose base was not measured). What was not measured is absent, never zero.

*cpu_load* includes the CPU time that no sample stands for, and a count per second is the count for each
second of CPU time that was measured, times that load. A few samples can suggest more than is possible, so
rates are cut off at their limits: *cpu_load* at the number of threads, or of CPUs, that did the work,
the shares at 1, and *branches_pki* and *branch_misses_pki* at 1,000.

## Properties

Changes to these are announced by *PropertiesChanged*, within *max-signals*. No other signal reports
a class that changes within a phase.

*Phase* u, *Class* s, *Sequence* t, *OnsetUsec* t
	The present phase, and the transition that led to it.

*Name* s
	The command's name; announced after an exec.

*Paused* b
	While it is true, the phase is the last one known.

These are read when they are asked for.

*Pid* u, *Rule* s
	The process or a group's first, which may have exited, and the rule that chose it or "".

*Pids* au
	The processes that it has now, oldest first. A rule's group may have none.

*ClockOffsetUsec* x
	How far the daemon's time namespace sets its clock ahead of the kernel's; usually 0.

*Details* a{sv}
	Those of the latest transition.

*Activity* s
	For people: what the process is doing, or why no transitions come.

*Backend* s, *Events* as, *Kernel* b
	*hardware*, *software* or *papi*; what is counted, the leader first; and whether kernel code is
	sampled.

*MemorySource* s
	What *memory_share* may come from: *counters*, *registers* for the estimate, *both*, or "" for neither.

*Rate* d, *Threads* u
	Samples for each second of a thread's CPU time, and the threads that are sampled.

*Samples* t, *Lost* t, *Coverage* d
	The samples taken and lost so far, and the share of the CPU time that was sampled and counted.

*Notes* as
	For people: where sampling falls short of what was asked, and why.

*Settings* a{ss}
	Those that were given, by the caller or in the configuration. A target that a member of group *phased*
	attached always has *max-rate*, which counts towards *user-rate*.

*Model* s
	The checksum of its trained model, in hexadecimal, or "". Ids that are not *novel* mean the same for
	all targets that have the same model, and outlast the daemon. It becomes "" if a rule's target proves to run
	another build.

*PhaseSet* s
	Names the set that its phase ids are from, or is "" before its first transition. An id means the same work
	wherever this name is the same: in another target, or after a restart. It changes only with a transition, as
	when the process has come to run another build. With a model it equals *Model*, and the ids that the model does
	not have are from another set, which lasts only as long as the target.

*PhaseIds* a{uu}
	Each id that the set still has, with the id that its work has now. The two differ after a merge. Other ids were
	never given, or have been forgotten and will not come again.

## Methods

*ListPhases*() → aa{sv}
	For each phase: *phase* u, *class* s, *share* d (of the time that was observed), *visits* t,
	*time_usec* t, *mean_length_usec* t, *last_seen_usec* t (since 1970), *rates* a{sd} and, unless it has no samples, *programs* aa{sv}.
	Those are the eight largest, each with a *name* s and its *share* d of the phase's sampled CPU time. If
	more than 16 programs have run in a phase, a share may be too small, by at most a sixteenth.
	A phase that has a *memory_share* has its *memory_source* s, *counters* or *registers*.

*ListCode*() → t start_usec, a(ua(std)) code
	Where each phase but the idle one spends its CPU time: its id, and up to 320 samples that stand for
	all, each with a kind, an address and CPU seconds. Sum those within a function to get its time. The
	kind is *user*, *kernel*, or *earlier* for all the user code that an exec or other code has replaced,
	which has the address 0. So has the kernel's code, unless root calls a daemon that is on the system
	bus or runs as root. Only root and the user whose process it is may call, or for a group the user
	who attached it. A group's addresses are pooled, and need not be those in any one process.
	_start_usec_ is the first process's start time in _/proc/PID/stat_, outside any time namespace, which shows whether the caller
	means the same process by its PID.

*ListMappedCode*() → t start_usec, a(ua(std)) code, a(tttayay) mappings, a(ut) processes
	The same, with libraries that have been unloaded. A user address lies in one of _mappings_, if its
	place is known, and need not be the one in the process. Each mapping has a start, a length, an offset
	in the file, the file's path and its build id. _processes_ has the PID and the start time of each in
	*Pids*, in whose roots the files may be.

*ListStacks*() → t start_usec, a(ua(std)) code, a(tttayay) mappings, a(ut) processes, a(sbaat) stacks
	The same, and for each phase of _code_: the program that does most of its work, whether that is another
	than the target is named after, and its call stacks. A stack has addresses as in _code_, the innermost
	first, and a caller's lies inside its call. It leaves out the kernel.

*GetStacks*(u phase) → t start_usec, a(ua(std)) code, a(tttayay) mappings, a(ut) processes, a(sbaat) stacks
	The same for one phase, which is cheap enough for each transition. It has the samples since the onset
	as soon as a first visit is announced. _code_ is empty if there is no such phase, or it runs no code.

*ListMemoryWaits*() → t start_usec, a(ua(std)) code, a(tttayay) mappings, a(ut) processes
	As *ListMappedCode*, with only the CPU seconds that waited for memory, by the estimate from registers.
	The addresses are of code, never of data.

*Pause*(), *Resume*()
	Close every event of the target and its followed children, and open them again. The phases are
	kept, and the time between counts for none.

# ERRORS

Each comes with a line for people.

*org.freedesktop.DBus.Error.InvalidArgs*
	A bad or too costly setting, a bad event or model; a thread or a kernel thread; a PID from another
	namespace.

*org.freedesktop.DBus.Error.AccessDenied*
	The access rules of *phased*(8), or the kernel, forbid it.

*io.phased1.Error.NoSuchProcess*
	The process does not exist, or is a zombie.

*io.phased1.Error.NotAttached*, *io.phased1.Error.AlreadyAttached*
	It is no target, or is one with other settings.

*io.phased1.Error.LimitExceeded*
	A limit in *phased.conf*(5). A member also gets it, for any call, once that user's queued calls have
	taken 250 ms at a stretch beyond a millisecond each, until the daemon has caught up.

*io.phased1.Error.NoResources*
	Descriptors, locked memory or memory have run out, or the change cannot be stored for a restart.
	Other targets are unaffected.

*io.phased1.Error.WrongModel*
	The model is for another program or another build; see *phasectl-train*(1).

*io.phased1.Error.NotSupported*
	The back end or the detector cannot work on this machine or with these events.

# EXAMPLE

```
busctl call io.phased1 /io/phased1 io.phased1.Manager \\
	Attach 'ua{sv}' 4312 1 min-phase s 200ms
dbus-monitor --system "sender=io.phased1,member=PhaseChanged"
```

# SEE ALSO

*phased*(8), *phasectl*(1), *phased.conf*(5), *phased-phases*(7)

_examples/subscriber.c_ and _examples/subscriber.py_, in the source and in the documentation of libphased-dev,
are whole subscribers.
