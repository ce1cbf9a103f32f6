phasectl-diff(1)

# NAME

phasectl-diff - say which phases have changed between two recordings

# SYNOPSIS

*phasectl diff* [_OPTION_]... _BEFORE_ _AFTER_

# DESCRIPTION

Finds the phases in two files as *phasectl analyze* does, pairs them by their functions, and compares their visits.
The files may be of different builds, and one may be *-* for standard input. They need samples of code, so a table
of counters is refused.

```
PHASE         BEFORE        AFTER  LENGTH  NOISE  CHANGE
compact  8 x  201 ms  8 x  262 ms  +30.3%    12%  longer
reindex            -  8 x   99 ms       -      -  new
parse    8 x  300 ms  8 x  305 ms   +1.6%    12%  within noise

Wall time   4.01 s to  5.33 s  +32.9%, noise 10%: longer
CPU time    4.00 s to  5.32 s
Idle time     2 ms to    2 ms
```

_BEFORE_ and _AFTER_ give the number of visits and their mean length, and _LENGTH_ the change in that mean. _NOISE_ is
the least such change that would count. The changes come first, in order of the time that they add or save.

*longer*, *shorter*
	A visit takes more or less time.

*more frequent*, *less frequent*
	It has more or fewer visits, and its functions take more or less time. Unless both are whole runs, that must hold
	both in all and in a second.

*more time*, *less time*
	In whole runs: it has another number of visits, and together they take more or less time.

*more memory-bound*, *less memory-bound*
	Its *memory_share* has risen or fallen.

*new*, *gone*
	Only one recording runs this code, for 5% of its time, or for 1% in five visits or more.

*within noise*
	Two runs of one build could differ as much.

All blocked phases count as one. The totals follow the table. *Idle time* is that in which all processes were idle or
blocked; a wait too short to end a visit is part of that visit.

# WHOLE RUNS

A file from *phasectl record -- *_COMMAND_ is a whole run: it holds the command from its start to its exit. It is known
by the exec with which it begins. If both files are whole runs, the program has decided their lengths, so the wall time,
idle time included, is judged *longer* or *shorter*, and so is each phase's time in all.

A file from *record --pid* or from *perf* lasts as long as someone let it, and its load is unknown. Its totals are
printed but not judged, and only *longer* and *new* phases fail *--fail-over*. So record a service with *--pid*: a
command that is stopped by a signal, or whose file is cut short, still counts as a whole run.

# OPTIONS

*--fail-over* _PERCENT_
	Exit with status 1 if a phase is *longer* by more than this, or if the *new* phases, less those that are *gone*,
	add more than this to the time of all phases in _BEFORE_. For whole runs, also if the run is *longer*, or a phase
	takes *more time*, by more than this. Each cause gets a line on standard error.

*--noise* _PERCENT_
	How much a phase's mean length differs between two runs of one build, as a standard deviation. It is 3 by default,
	with which a change needs about 10% to count. Lower it on a quiet machine, and raise it if two runs of one build
	differ.

*--json*
	Print a *difference* for each pair, and an *unpaired* for each other phase, in the table's order, and then the
	*total*. See *phasectl-json*(5).

*--detector* _NAME_; *--set* _NAME_=_VALUE_
	As for *analyze*, for both files.

*-h*, *--help*; *--version*; *--user*
	See *phasectl*(1).

# PAIRING

Phases are paired by the shares of their time in each function, whatever their ids, addresses, processes and programs.
A compiler's suffixes, such as *.part.0* and *.cold*, are ignored. Phases in the same functions are told apart by
their callers, or else by their order, if each comes three times or more in the same order.

The detector does not cut two runs quite alike. Where one recording has two phases for the other's one, they are
compared together, under the name of the larger. Fragments of under a tenth of a usual visit are left out, and visits
that then follow one another are joined. If a recording has only one or two visits, and the other has one or two more,
the totals are compared. So the visits can be fewer than *analyze* counts.

Names are read from the programs when *diff* runs. *Keep each build at the path where it was recorded*, for example
in a folder for each commit. If one has been replaced, or two stripped builds differ, a warning says so, and that
file's phases are paired only by their order.

# NOISE

A difference counts only if it is beyond all of these together:

- The spread of the visits, by Yuen's t test, which leaves out the shortest and the longest fifth. If they vary alike in
  both files, each is set against its counterpart. A phase with few visits is taken to vary as the others do.
- The error of a visit's ends, which is 5 ms and two samples.
- *--noise*, or the scatter of the other phases' changes if that is more, up to 10%.
- Time spent off the CPU, as far as other phases' has changed too, since other processes cause that. They also use the
  caches, so the same goes for time that waits for memory. With fewer than three phases, it is at least 12%. A phase
  whose CPU time has changed is judged by that as well.

The noise of a whole run is that of its phases together, from *--noise* up to about 10% more, and 10 ms for its start and
exit. A change in wall time that neither CPU time nor idle time accounts for is put down to other processes, unless the
run takes 80% to 90% longer. Idle time is taken to vary only by *--noise*, so raise that for a command that waits for a
network.

Lengths are tested at 3%, and frequencies, times in all, memory and the whole run at 0.5% each. That is shared among the
phases. More visits make the first two of the list smaller, but one
recording of each build cannot show how runs differ, so the third is an assumption. A machine that is slower throughout
one run looks like a slower build: record both on one machine, one after the other. A change in only a few of a
phase's visits shows in _LENGTH_, but counts only towards the whole run.

# EXIT STATUS

0, also if there are differences; 1 for a failure or for *--fail-over*; and 2 for bad usage.

# EXAMPLES

```
phasectl record --output old.phased -- old/program input
phasectl record --output new.phased -- new/program input
phasectl diff old.phased new.phased --fail-over 10%

phasectl diff --json old.phased new.phased | jq 'select(.significant)'
```

# SEE ALSO

*phasectl*(1), *phasectl-analyze*(1), *phasectl-json*(5)
