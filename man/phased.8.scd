phased(8)

# NAME

phased - watch running programs, and publish their phase transitions on D-Bus

# SYNOPSIS

*phased* [*--user*] [*--config* _FILE_] [*--journal*]

*phased* [*--user*] [*--config* _FILE_] *--check-config*

# DESCRIPTION

*phased* samples the code addresses and counters of the processes that it is given, its _targets_,
and sends a signal within tens of milliseconds when one moves to another phase of its work. Targets come
from the rules in *phased.conf*(5) and from *phasectl attach*. *io.phased1*(5) describes the signals.

It runs in the foreground and only observes: it never traces, signals or changes a target, and
changes no sysctl. A target is unaffected when the daemon stops or is killed.

# OPTIONS

*--user*
	Serve the session bus, with no right that the user lacks; see PRIVILEGES.
	*systemctl --user enable --now phased* runs it so. A call on the bus never starts it.

*--config* _FILE_
	Read _FILE_, which must exist, and _FILE.d/\*.conf_.

*--check-config*
	Read the configuration and exit. A fault is named with its file, line and cause.

*--journal*
	Write structured entries to the journal, not lines to standard error. See LOG.

*-h*, *--help*; *--version*
	Show a summary, or the version.

# SIGNALS

*SIGHUP*
	Read the configuration again. If it has a fault, the old one stays.

*SIGTERM*, *SIGINT*
	Send *Ended* for every target, and exit.

# THE SERVICE

Installing the package makes the user and the group *phased*, and starts nothing. Once *phased.service* is
enabled, a call on the bus starts it too, so use *systemctl disable --now phased* to keep it off.

*systemctl reload phased*
	Checks the configuration first. A fault fails the command, is logged, and changes nothing.

The daemon is killed, or hangs for 30 s
	systemd starts another.

The daemon restarts
	Rules find their targets again, and those attached by hand come back with their settings, owner and
	limits. A group comes back as long as any of its processes lives, and keeps its PID unless it is a rule's.
	What was paused or detached stays so. Phases keep their ids. A target that cannot be attached
	again is logged, and tried at each reload and restart until it is detached or exits.

The bus restarts
	The daemon keeps sampling, and reconnects. It exits if a session bus is gone for 10 s.

The machine reboots
	Only the rules' targets come back. Phases keep their ids.

The package is upgraded, removed or purged
	An upgrade restarts a running service; users restart their own. Only a purge deletes _phased.conf_,
	_/run/phased_ and _/var/lib/phased_. Drop-ins, the user and the group stay.

# REMEMBERED PHASES

The daemon keeps the phases that it has learnt of each program, and starts each target from them. So the same work has
the same id after a restart of the service, the daemon or the machine, and in all processes that run side by side. A
transition is *first* only if none of them has had that phase. It takes no training; *remember=no* turns it off.

Ids belong to a _set_, whose name is in each transition and in *phasectl status --json*. While the name stays the same,
no id gets a second meaning. Targets share a set if all of these are the same:

- the rule, or the member who attached them;
- the user who runs them;
- the build of the program, and of each library in which a phase spends 5% of its time; the kernel counts as a library;
- the settings *detector* and *group*, and the events that are counted.

A new build therefore starts afresh under a new name, and going back to the old build brings its ids back. Ids can skip numbers. For a group of one
service, the unit stands for the program and the user, since a script may start it. In any other group the program is that of
the oldest process, and the users are those of the processes that no other member started.

[[ *What happens*
:< *Result*
|  A new phase is found
:  It is saved within 2 s. Nothing is written while the targets are idle
|  The daemon is killed before that
:  That phase gets a new id next time. Its old one is never given again
|  The disk is full
:  Ids go on in memory, with a note in *phasectl status*
|  A set's file is damaged or deleted
:  Its program starts afresh, under a new name
|  A set has over 28 phases of different code
:  The one that was unused for longest is forgotten
|  The files take over 16 MiB
:  The user who has most loses the set that was unused for longest

Generated code lies elsewhere in each run. After a restart of the service, a phase that runs in it is *first* with a new
id. Within about a second of its CPU time it is merged into the old id, if its code in files and the spread of its generated
code clearly fit one remembered phase. Phases that run nothing but generated code, as in Java, often keep the new id, and
two that are spread alike can be taken for each other. Choose those with *--function*.

A target with a model has the model's ids. The *chunks* detector remembers nothing.

# ACCESS

A process's phases leak what it is doing. So on the system bus, only root and the members of group *phased*
can call the daemon or receive its signals. Others have *phasectl run* and *phased --user*.

A member sees the phases of every target, so give the group as you would *adm*. That includes the ids and
names of the processes and threads that did the work, even where _/proc_ is mounted with *hidepid*, but never
their arguments. A member can attach,
detach, pause and resume only that user's own processes, within the limits of *phased.conf*(5), and not a
rule's target or its children. These calls apply to followed children too, which must all be the member's.
A target that is a group of processes can be changed only by root and by the member who attached it, and a
member's group takes in only that user's processes. Only root may choose a raw x86 event with the AnyThread bit, which counts the core's other thread.

The daemon reads no symbols, and its signals and logs carry no addresses. It gives a phase's addresses to root
and to the process's own user, and the kernel's to root alone. A group's go to root and to the member who
attached it, since any other group may have held several users' processes. *phasectl* then reads the files with
the caller's rights.

The same holds for the history. A member sees every past visit, and the code of those whose process was that
user's own. That is checked when the process is attached, at each exec, and at most every 10 seconds while its visits
are stored. If it fails once, all the code since the last exec is for root alone.

Remembered phases hold offsets in files and the addresses of generated code. No call returns those, only ids. One user's
processes never start from another's phases or add to them, nor does a member's target share a set with one that root
attached. A group is the exception, since it is one target: whoever made it, or its rule, chose whose processes it holds.
A member also sees the processes that a rule could not take.

A process is a user's own if every thread has that real, effective and saved user id, is dumpable, and holds
no capability. Setuid programs and *ssh-agent* are not dumpable. CAP_WAKE_ALARM, which systemd gives to whole
login sessions, does not count, nor do capabilities in another user namespace.

Each new thread and child is checked before it is sampled. A target that gains rights by an exec ends as
*denied*, or cannot be resumed if it was paused. A target holds a pidfd, so a reused PID is never taken for
it. A group drops a process that gains rights, and goes on. If a rule comes to match a member's target, the
rule takes it over under a new path. From a member's group it takes that one process, and the group ends if
that was its first. If root attaches to a member's target, it stays the member's; root detaches it first to be free of the member's limits.

The bus enforces the group, by the policy file _io.phased1.conf_. A later policy file that allows calls
without naming a destination overrides it; *phasectl doctor*, run by a user outside the group, notices one
that lets properties be read. The daemon enforces the rest, by the user id of the caller's socket.

# REGISTERS

The estimate of *memory_share* reads the general registers of each sample of user code, in the kernel's ring, which
no core dump includes. They are reduced there to a share and the logarithm of a size, and only those two numbers go
on. No trace, signal, log, database or core dump holds a register or a data address. The target's memory is not read
for it. *memory-estimate=no* turns it off.

Registers are not taken from a process that is not dumpable, such as *ssh-agent* or a server that has changed its
user id, and a note says so. That is checked at the attach, at each exec, and at least once a second while the
process is sampled. Before Linux 6.16 the kernel does not tell it for a process that runs as root.

For call stacks the daemon takes only the return addresses that the kernel finds by frame pointers. *phasectl run* and
*record* also have the kernel copy the top of the stack. They unwind it as they read it and wipe their copy, so only
addresses of code go on. *stacks=no* turns both off.

# PRIVILEGES

The sysctl *kernel.perf_event_paranoid* decides who may sample:

1 or less
	Users sample their own processes. Others' take CAP_PERFMON.

2, the kernel's default
	The same, but users sample only user code, and count no context switches.

3 or more, as on Debian and Ubuntu
	All sampling takes CAP_SYS_ADMIN.

At its start the daemon gives up all capabilities but those below. Each is effective only around the call that
needs it, and none is inheritable or ambient.

CAP_PERFMON
	To sample other users' processes, and kernel code.

CAP_BPF
	To load the filter for CPU-wide sampling, and to tell it the targets.

CAP_SYS_PTRACE
	To read a target's executable, mappings, build ids and waits through _/proc_. If that is mounted with
	*hidepid* when the daemon starts, this one stays effective, since every look at a process then needs it.

CAP_SYS_ADMIN
	Only if the sysctl is above 2. Restart the daemon after raising it.

CAP_IPC_LOCK
	Only if started as root, for the ring buffers.

The service runs as user *phased*, with up to 524,288 descriptors and 1 GiB of locked memory. It has no
network and no devices, and can write only to _/run/phased_ and _/var/lib/phased_.
It cannot call ptrace, process_vm_readv or
pidfd_getfd, nor change namespaces or mounts. Keep three options out of a drop-in: *PrivateUsers=*
voids the capabilities, *ProtectProc=* hides the targets, and *ProcSubset=* hides the kernel's settings.
_/proc_ must be that of the daemon's PID namespace.

# CPU-WIDE SAMPLING

With the setting *cpu-wide*, a target is sampled by a clock on each CPU that it uses, and its threads carry no
events. The clocks interrupt whatever runs there, but a BPF program in the kernel passes on only the targets'
samples, forks and execs. Nothing about another process reaches the daemon.

A CPU on which a target has run in the last two seconds
	The clock runs at the rate of the fastest such target.

Another CPU in a target's affinity
	It runs about 40 times a second, so that a stall that starts there is seen.

Any other CPU, and every CPU while no target is sampled this way
	There is no clock.

With a PMU, cycles, instructions, L1 misses, branches and branch misses are estimated, on five counters of each
CPU in use. Other events are not counted.

This takes CAP_BPF, CAP_PERFMON and a kernel with CONFIG_DEBUG_INFO_BTF, and does not work inside a user
namespace or under *lockdown=confidentiality*. Otherwise targets keep their own events, and *phasectl status*
says why. *phasectl doctor*, run as root, tries it. The filter is loaded when a target first needs it. It holds
up to 1,024 targets with 16,384 processes in all, and each process for one target only.

# LOG

At most 200 transitions, and 200 other entries of each priority, are written in 10 seconds. In the journal, an
entry about a process has *PHASED_PID*, *PHASED_NAME* and, for a rule's target, *PHASED_RULE*. Every entry has
*PHASED_EVENT*:

*attached*, *ended*, *paused*, *resumed*
	A target's life.

*transition*
	Only with the setting *log*. It has *PHASED_SEQUENCE*, *PHASED_ONSET_USEC*, *PHASED_FROM*, *PHASED_TO*
	and *PHASED_CLASS*, as in *io.phased1*(5). Whoever reads the journal sees these, in group *phased* or
	not.

*refused*
	A process could not be attached, or sampled any longer.

*ready*, *note*
	The daemon is serving; how it samples on this machine.

*config*, *bus*, *store*
	A reload; trouble with the bus; trouble with _/run/phased_, or with remembered phases.

*history*
	Trouble with the history's file.

*failed*, *usage*
	Why the daemon did not start.

*rate-limit*
	Entries are being left out, or how many were.

```
journalctl PHASED_RULE=database PHASED_EVENT=transition -o json
```

# FILES

_/etc/phased/phased.conf_, _~/.config/phased/phased.conf_
	The configuration, without and with *--user*.

_/run/phased_, _$XDG_RUNTIME_DIR/phased_
	What was attached by hand, paused or detached. *RUNTIME_DIRECTORY* names another folder. A call that
	cannot write its change there fails, and changes nothing.

_/var/lib/phased_, _$XDG_STATE_HOME/phased_
	The state folder, which outlasts a reboot and holds the history of *phased-history*(5), and the remembered
	phases in _phases/_. To forget those, delete that folder while the daemon is stopped.
	Only the daemon's user can read it. *XDG_STATE_HOME* is
	_~/.local/state_ by default, and *STATE_DIRECTORY* names another folder.

# EXIT STATUS

0 after a signal to stop, 1 for a failure, and 2 for bad usage.

# SEE ALSO

*phasectl*(1), *phased.conf*(5), *io.phased1*(5), *phased-phases*(7)
