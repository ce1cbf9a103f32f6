phasectl(1)

# NAME

phasectl - find and follow the phases of running programs

# SYNOPSIS

*phasectl* [_OPTION_]... [_VERB_] [_ARGUMENT_]...

# DESCRIPTION

A _phase_ is a stretch in which a process runs the same code with the same counter rates. Its id is a
small number that comes back when the behaviour does; 0 is idle. Its class is *compute*, *memory*,
*kernel*, *blocked*, *idle* or, where neither counters nor registers tell, *unknown*.

*phased-phases*(7) has the details, and TEXT below explains the lines and tables.

# VERBS THAT USE THE DAEMON

A target is a process or a group of them; see GROUPS in *phased.conf*(5). Any member's _PID_ stands for the group,
and so does the one that *status* shows.

*status* [_PID_]...
	The default. Each target's phase, number of processes, back end, rate, coverage, lost samples, events and
	settings, and what it is doing or why it is quiet. _Coverage_ is the share of its CPU time that was
	sampled and counted, and _lost_ samples are those that a full ring buffer would have held. Without a _PID_, it
	also lists each process that a rule matches but could not take, with the reason.

*attach* _PID_...
	Have *phased*(8) watch processes, until they exit. They outlast a restart of the daemon.

*detach* _PID_...
	Stop watching them, with the rest of their groups and the children that were followed from them.

*pause* _PID_...; *resume* _PID_...
	Free a target's counters, to lend them to a profiler, and take them again. Its phases are kept.

*phases* [_PID_]...
	List a target's phases with their share of time, visits, mean length, rates and when each was last seen.
	Root, and the process's own user or the one who attached a group, also see the functions that distinguish each phase.

*history* [_NAME_|_PID_]
	List past visits to phases, with the time of day and their functions, or add them up. See
	*phasectl-history*(1).

*watch* [_PID_]...
	Print each target's phase and then its transitions as they come, or run a command for those that
	pass a filter. See *phasectl-watch*(1).

*wait* [_PID_]...
	Wait until a target is in a phase or a class, or makes a transition. See *phasectl-wait*(1).

*top* [_PID_]...
	Show the targets live, each with its phase, rates and a timeline. See *phasectl-top*(1).

*metrics*
	Print the daemon's totals for Prometheus. See *phasectl-metrics*(1).

*govern*
	Lower the CPUs' frequency in memory-bound phases. See *phasectl-govern*(1).

# VERBS THAT DO NOT

*run* [*--*] _COMMAND_...
	Run a command, and report its phases on standard error, or in *--output*. It and its descendants
	are one group, or with *--set group=no* a target each. Its input, output and exit status are left alone, and signals sent to *phasectl* are
	passed on. Nothing is started if the kernel refuses to sample. A child that lives for less than
	about 10 ms can be missed, but the processes that it starts are still found. Each target ends with
	a table of its phases and their functions.

*record* *--output* _FILE_ (*--* _COMMAND_... | *--pid* _PID_)
	The same, and write a trace that only its owner can read. With *--pid*, record until the process
	exits or a signal such as Ctrl-C comes. See *phased-trace*(5).

*analyze* _FILE_
	Find the phases in a recording, a _perf.data_, *perf script* or *perf stat -I* output, a table of counters,
	SimPoint vectors or a list of symbols. See *phasectl-analyze*(1).

*train* *--output* _MODEL_ _FILE_...
	Learn a program's phases from recordings, for ids that hold in every run. See *phasectl-train*(1).

*score* _FILE_
	Compare detectors on a trace, against its labels if it has any. See *phasectl-score*(1).

*report* _FILE_ *--output* _PAGE_
	Draw the phases in any such file as one HTML page, with its counters, similarity graph and
	wavelet details. With *--since* or *--until*, draw that span of the history. See *phasectl-report*(1).

*diff* _BEFORE_ _AFTER_
	Say which phases got longer, more frequent or more memory-bound between two recordings. See *phasectl-diff*(1).

*export* _FILE_ *--format* _FORMAT_ *--output* _OUTPUT_
	Write the phases for Perfetto, for pprof or for a flame graph. See *phasectl-export*(1).

*doctor*
	Try the PMU, each event, rights, limits, the memory estimate on a known loop, the BPF filter, the bus and PAPI, and give the fix for each
	failure. It also checks the configuration, and tries any *--set*. A check is *ok*, a *warning*, or
	*skipped* if phased does without it here. The exit status is 1 only if this user can neither sample nor use a daemon.

*doctor --self-test*
	Sample three known loops on each back end that works, and compare the results with the truth from
	timing. See SELF-TEST.

*settings*
	List the settings with their defaults. *phased.conf*(5) explains them.

# OPTIONS

*--user*
	Use the daemon on the session bus, not the one on the system bus.

*--json*
	Print JSON, one object a line. See below.

*-v*, *--verbose*
	For *run*, *record*, *analyze*, *watch*, *wait* and *train*: print more. See TEXT.

*--set* _NAME_=_VALUE_
	Change a setting. It can be given many times.

*--detector* _NAME_; *--children*
	Short for *--set detector=*_NAME_ and *--set children=yes*.

*--model* _FILE_
	For *run*, *record*, *attach* and *analyze*: name the phases by a trained model, in place of the
	detector. See *phasectl-train*(1).

*--unit* _NAME_
	For *attach*, *detach*, *pause* and *resume*: the processes of this systemd unit. *attach* makes
	one group of them, which takes in later ones too and ends with the last. With *--set group=no*, each
	that the unit has now is a target. To follow a unit through its restarts, write a rule in *phased.conf*(5).

*-o*, *--output* _FILE_; *--force*
	Where *run* reports and *record* writes. See OUTPUT FILES.

*-p*, *--pid* _PID_
	The process for *record*.

*-h*, *--help*; *--version*
	Show a summary of the program or of a verb, or the version.

# TEXT

```
03:12:04.113  store[812]  compact (phase 2)   after 2.03 s; memory; expect 1.2 s, then idle
```

A line for a transition gives, in this order:

- When the phase began. That is the time of day, with the date unless it is today's. In *run*, *record* and
  for a file it is the seconds since the start; a table of counters keeps its own times.
- The target, unless a run or a file has had only one so far.
- The phase's name and id. A new phase may have too few samples for a name; the table at the end has it. *wait*
  gives a name only with *--function*.
- How long the last phase took.
- The class, if it is known, and for *memory* the share of the time that waits and the size of the data.
- *new* for a first visit, or else a forecast of this visit's length and of the next phase.
- The processes or threads that did the work.

On a terminal, the last parts are left out if they do not fit, unless *--verbose* is given.

Tables lead with the largest phase. The one at the end of a run or a file has about eight phases at most, and the rates
that fit the terminal. *--verbose* adds the other phases and rates, each phase's programs, and how well the forecasts
did. It adds the last phase, the detectors and *memory_share* to each line, and a line for each merge of two phases.

Scripts should read *--json*, which *--verbose* does not change.

# SELF-TEST

*doctor --self-test* takes about 3 s for each back end and 512 MiB of memory, and changes nothing. It takes
*--set*, so other events can be tried. Each loop runs by turns with a baseline, and the time that the baseline
saves is the truth.

[[ *Loop*
:[ *What it does*
:[ *Baseline*
|  memory
:  Follows pointers through 512 MiB
:  16 KiB
|  compute
:  Divides, while it reads 512 MiB in order
:  16 KiB
|  branchy
:  Branches on random bits
:  The branch is never taken

Beside the truth are *memory_share* from each source, every rate, and each counter's count in a step. A loop
agrees with the truth if it gets the right class, and a *memory_share* within 0.15. The exit status is 1 only
if no back end works. The self-test has run on the software back end in AMD Zen 3 and Zen 5 virtual machines, and on
the hardware back end only with a simulated PMU.

With *--json* it prints a report for the maintainers, with no host name, user or path: the *version*, whether
it *passed*, the *machine* (its CPU, kernel and cpufreq driver), and the *backends*. Each of those has a *name*,
whether it *works*, and an *error* or its *events*, *notes*, *memory_check* and *loops*. The check is the one
that *doctor* makes: the *estimated* and *timed* shares, and any *failure*. A loop has its *name*, *samples*,
*true_class*, *class*, whether it *agrees*, and the objects *truth*, *memory_share*, *rates* and *per_step*.

# OUTPUT FILES

These rules hold for *--output* in every verb, and in *phased-advise*(1).

A file that holds anything is replaced only with *--force*, even if it appears while the verb works.
It stays as it is until the new one is whole or, for *record*, until sampling has begun
and the command has started. The new file then takes its name in one step, so the folder must be
writable. A symbolic link stays, and the file behind it is replaced. Other hard links keep the old
contents.

An input is refused as the output, under any name and even with *--force*. Inputs are the files that
arguments and options name, standard input, the command and the files among its arguments, those
that the process of *--pid* has open or among its arguments, and any ELF file.

The new file gives no right that the umask or the old file withholds. It keeps the old file's ACL,
group and owner where the caller may set them, and otherwise gives fewer rights.

An empty file, a pipe and a device are written in place; a block device needs *--force*. *-* is
standard output. That and names such as _/dev/stdout_ are written where the descriptor stands, so
*>>* appends.

On a file system without O_TMPFILE, such as NFS, SIGKILL can leave a file _.phased-NUMBER_ in the
output's folder. It can be removed.

# JSON

*run*, *record*, *analyze*, *watch*, *wait* and *phases* print the events of *phasectl-json*(5).

*status* prints one object whose *targets* have the properties in *io.phased1*(5), in lower case, and a
*path*, and whose *refused* each have *pid*, *name*, *rule* and *reason*. *attach* prints the same for each target. *doctor* prints one object with *can_sample*,
*can_use_daemon* and *checks*, each with *name*, *status*, *finding* and perhaps *fix*.

# EXIT STATUS

0, 1 for a failure, and 2 for bad usage. *run* and *record* end as their command does, or with 127 or 126
if it cannot be found or run. If it succeeds but their file could not be written, they end with 1.

# EXAMPLES

```
phasectl run -- xz -k large.tar
phasectl attach --set min-phase=200ms 4312 && phasectl watch 4312
phasectl analyze --json perf.data | jq 'select(.event == "transition")'
```

# SEE ALSO

*phased*(8), *phased.conf*(5), *phased-phases*(7), *io.phased1*(5), *perf*(1)

The package's documentation has a tutorial, _tutorial.md_, and fixes by symptom, _troubleshooting.md_.
