phasectl-watch(1)

# NAME

phasectl-watch - print transitions as they come, or run a command for each

# SYNOPSIS

*phasectl watch* [_OPTION_]... [_PID_]... [*--exec* _COMMAND_...]

# DESCRIPTION

Prints the phase of each of *phased*(8)'s targets, and then its transitions. It carries on through
restarts of the daemon and of the programs that it watches. With *--exec*, *--function*, *--name*, *--rule* or *--unit*,
and no PIDs, it can be started before either.

With PIDs it follows only those, and exits when they have ended. One that a running daemon has not
taken up again three seconds after a restart or a reload ends as *detached*.

The PID of any of a group's processes names the whole group, and so does that of its first process after it
has exited. Only the daemon can tell when a group ends, so *watch* waits for it while the daemon is stopped.

# FILTERS

A transition must pass every filter that is given. A _TIME_ has a unit: *us*, *ms*, *s*, *min* or *h*, and is
at most 24h.

*--name* _GLOB_; *--rule* _GLOB_; *--unit* _NAME_
	The target's name or its rule matches, or it has a process in this systemd unit, which with *--user* is one
	of the user's. These narrow every kind of event; the others, only transitions.

*--class* _CLASS_,...
	The new phase is *compute*, *memory*, *kernel*, *blocked*, *idle* or *unknown*. A phase that gets the class
	after it has begun runs the command then, with *PHASED_EVENT=class*.

*--function* _GLOB_
	The new phase mostly runs, or runs under, such a function. See CHOOSING BY FUNCTION.

*--phase* _ID_,...; *--from* _ID_,...
	The new phase, or the one that ended, is one of these. See CHOOSING BY ID.

*--phase-set* _NAME_
	The set that those ids are from: the target's *phase_set* in *phasectl status --json*.

*--after* _TIME_
	The phase that ended lasted this long or longer. Idle counts only if *--from* names 0.

*--any*
	One of *--class*, *--function*, *--phase*, *--from* and *--after* is enough.

*--cooldown* _TIME_
	After a match, drop that target's matches for this long.

# CHOOSING BY FUNCTION

A glob holds for every build, and from a phase's first visit. It is matched against whole names as *phasectl
phases* prints them: demangled, and without parameters. A compiler's copy such as *compact.isra.0* also counts as
*compact*. Code with no symbol has a name such as *redis-server+0x5a3c0*, which holds for that build alone.

The functions that match are summed. They choose a phase if they take

- a tenth of its CPU time, and
- two thirds as much as its busiest other function, leaving the kernel's aside.

They also choose it if they are on half of its call stacks, so a caller such as *compact* will do. For that the
program needs frame pointers; see NAMES OF PHASES in *phased-phases*(7). Idle and blocked phases run none.

On a first visit there may be too few samples to tell, or no JIT map yet. *watch* then looks again while the visit
lasts, and gives the transition once it matches.

*phasectl* reads the symbols, with the caller's rights, and large files ahead of time. ACCESS in *phased*(8) says whose
code a caller may see: a rule's group takes root, and so do the kernel's names. Any other target is named on
standard error and left out, or ends *watch* if it was given by its PID.

# CHOOSING BY ID

An id means the same work only within one set of ids, which belongs to a rule and a build, or to a model; see
REMEMBERED PHASES in *phased*(8). Id 0 is idle in every set. Other ids are taken to be from the set that *--phase-set*
names. Without it they are from the sets of the targets that are there at the start, or else from that of the first to
work, which is then named on standard error.

[[ *What happens*
:< *What watch does*
|  The phase is merged into another
:  It follows the id
|  The service or the daemon restarts, with the same set
:  It follows the id
|  The program comes back with another set, as a new build does
:  It fails
|  The daemon has forgotten the phase
:  It fails
|  A target with another set runs beside it
:  It says so, and leaves that target out

# OPTIONS

*--exec* _COMMAND_...
	Run the rest of the line for each match, and print nothing. It must come last.

*--timeout* _TIME_
	Kill a run, and what it started, after this long. The default, 0, is no limit.

*-v*, *--verbose*
	Add the detectors and more to the lines; see TEXT in *phasectl*(1).

*--json*
	Print the events as JSON Lines, with *--exec* too. The command's output then goes to standard
	error.

*--user*
	Use the daemon on the session bus.

*-h*, *--help*
	Show a summary.

# HOOKS

The command is run as it is written, with no shell. It starts in a session of its own, reads
_/dev/null_, and has default signals and no descriptors but standard output and error.

*watch* never waits for it. A target has one run at a time, in order, and all targets together have 16. A
match that must wait replaces the one that was waiting for that target, and is dropped if the target ends. A
run that fails is named on standard error, and one that hangs keeps its place unless there is a *--timeout*.
To get every transition that the daemon sends, read *watch --json*. Past *max-signals*, it sends only the
latest.

A hook that makes its target work causes transitions itself. Give it a *--cooldown* longer than that work.

When its PIDs have ended, *watch* lets the runs finish. A signal that ends it is passed on to them.

# LASTING HOOKS

The service *phased-hook@*_NAME_ runs *watch --exec* with two variables from _/etc/phased/hooks/NAME.conf_. *OPTIONS* has
the filters and the other options, and *COMMAND* is run by *sh -c*:

```
OPTIONS=--rule redis --function 'keys*' --cooldown 1min
COMMAND='echo "$PHASED_NAME is in $PHASED_FUNCTION"'
```

If that is _keys.conf_, *systemctl enable --now phased-hook@keys* starts it, now and at each boot. Restart it after a change
to the file. Its output is in *journalctl -u phased-hook@keys*. For *phased --user*, the file goes in
_~/.config/phased/hooks_, and *systemctl* takes *--user*.

Each run has a *--timeout* of 5min, unless *OPTIONS* gives another. Ids need *--phase-set*, since the hook may next be
started on another build. A hook that keeps failing at its start, as it then does, is left as a failed unit.

The system's hook runs as root, with only the capabilities that it needs to read other users' programs and the kernel's
symbols. It cannot gain more, has a _/tmp_ of its own and no devices, and can write only to _/var/lib/phased-hook/NAME_, where it
starts. It has the network. For a command that needs more, run *systemctl edit phased-hook@*_NAME_:

```
[Service]
ReadWritePaths=/srv/reports
CapabilityBoundingSet=CAP_KILL
```

# ENVIRONMENT

The command inherits the environment, less every variable that starts with *PHASED\_*, and gets
those below. Times are seconds. What was not measured is unset. A process chooses its own name, so
quote it.

*PHASED_EVENT*
	*transition* or *class*. A class event has *PHASED_TIME*, and none of the transition's values.

*PHASED_PID*, *PHASED_NAME*, *PHASED_RULE*, *PHASED_PHASE*, *PHASED_CLASS*
	The target, and the phase that it has entered.

*PHASED_FUNCTION*
	With *--function*, the busiest function that matches.

*PHASED_FROM*, *PHASED_TO*, *PHASED_SEQUENCE*, *PHASED_ONSET*, *PHASED_DETECTED*
	The transition.

*PHASED_LAST_LENGTH*, *PHASED_EXPECTED_LENGTH*, *PHASED_NEXT*, *PHASED_FIRST*, *PHASED_CONFIDENCE*, *PHASED_DETECTORS*, *PHASED_WAIT*, *PHASED_CPUS*, *PHASED_NOVEL*, *PHASED_PHASE_SET*
	Its details, as in *io.phased1*(5). A list has commas, and a flag is *true* or *false*.

*PHASED_PROCESSES*, *PHASED_THREADS*, *PHASED_PROGRAM*
	The ids of the processes and of the threads that did most of the work, the largest first, and the
	name of the first process. *PHASED_JSON* has all their names and shares.

*PHASED_RATE\_*_NAME_
	Each rate, such as *PHASED_RATE_CPU_LOAD* or *PHASED_RATE_MEMORY_SHARE*.

*PHASED_JSON*
	All of the above as one object.

*PHASED_SKIPPED*
	How many matches this one replaced while it waited.

# EXIT STATUS

0 when the PIDs have ended, 1 for a failure or if any run failed, and 2 for bad usage.

# EXAMPLES

```
phasectl watch --class memory --name 'postgres*'
phasectl watch --unit redis-server --function 'rdbSave*' --exec logger 'Redis is saving'
phasectl watch --class idle --cooldown 1min 4312 --exec sh -c 'logger "$PHASED_NAME is idle"'
```

_examples/collect-garbage_, in the source and in the documentation of libphased-dev, runs *jcmd* _PID_
*GC.run* when a JVM goes idle or ends 30 s of one phase. That saves memory, and does not shorten pauses. A JVM
that never rests gains less and risks more: a phase may end with much live data, and the full collection stops
the next phase.

# SEE ALSO

*phasectl*(1), *phasectl-wait*(1), *io.phased1*(5)
