phasectl-history(1)

# NAME

phasectl-history - list what a program was doing at a past time

# SYNOPSIS

*phasectl history* [_OPTION_]... [_NAME_|_PID_]

# DESCRIPTION

The daemon stores every visit to a phase, for 7 days and in 64 MB by default. *phasectl history* lists the
visits that overlap a span of time, oldest first. The processes need not be running any more.

_NAME_ is that of a rule, a process, or a unit that was attached by hand, and may be a glob for the first two.
_PID_ chooses a target's visits, and those of a group in which that process did some of the work.

A line gives the start in local time, the length, the target, the phase, its class, and the functions that
took most of that visit's CPU time. It may go on with:

*wait:* _KIND_
	What a blocked phase waited for.

*new*
	The phase had never been seen before.

_N_ *visits until* _TIME_
	Old, short visits that were joined to save room. The length is their sum, and the functions are
	those of the longest.

*processes* _NAME_[_PID_] _SHARE_, ...
	Who did the work, unless it was the target's first process alone.

*ongoing*
	The visit has not ended.

Nothing is listed for a time at which the target was paused or the daemon was not running.

# OPTIONS

*--since* _TIME_, *--until* _TIME_
	The span. Without them, the whole history.

*--rare*
	Only visits to phases that have under 5% of their program's time, over the whole history and
	leaving out idle time.

*--new*
	Only first visits.

*--blocked*
	Only visits to blocked phases. Of *--rare*, *--new* and *--blocked*, any that is given is enough.

*--class* _CLASS_,...
	Only visits of these classes.

*--function* _GLOB_
	Only visits to phases that mostly ran, or ran under, such a function, by CHOOSING BY FUNCTION in
	*phasectl-watch*(1). A phase is judged by all of its visits in the span.

*--sum*
	Add the chosen visits up, with a line for each rule or name and each phase. Only the part of a visit
	that lies in the span counts. An id means the same work only within one set of ids, so each set has
	its own lines, and SET begins its name.

*--json*; *-h*, *--help*
	Print JSON Lines.

*--user*
	Ask the daemon on the session bus.

# TIMES

A _TIME_ is written as for *journalctl*(1), in local time unless it names a zone.

```
03:00    03:12:04.5                   today
2027-01-02    "2027-01-02 03:00"      a date
"2027-01-02 03:00 UTC"    2027-01-02T03:00:00+01:00
now    today    yesterday    "yesterday 23:30"
-1h    -1h30min    "2 hours ago"      from now
@1798858800                           Unix seconds
```

# FUNCTIONS

A visit keeps up to 64 places in its code, each as a file, a build id and an offset. So a share is good to
about a tenth. *phasectl* names them from the files as they are now, with the caller's rights.

- A file that has been removed, or replaced by another build, gives its name and an offset. So does a file in a
  container that has gone.
- The kernel's functions are named for root, until the next reboot.
- Generated code is named from the JIT's map while the process runs, and is *[jit]* afterwards.

Root sees the functions of every visit, and a member of group *phased* those that ACCESS in *phased*(8) allows.

# JSON

Each line has *event*, which is *visit*, or *sum* with *--sum*. Times are in seconds.

*visit*
	*pid*, *name*, *rule* if there is one, *start* and *end* in Unix time, *length*, *visits*,
	*phase_set*, *phase*, *class*, *wait* if it was blocked, *first*, *ongoing*, *rates*, *processes* and
	*functions*. *length* leaves out time that was not observed. *visits* is 1 unless visits were joined.

*sum*
	*name*, *phase_set*, *phase*, *class*, *share* of that name's time in the span, *visits*, *time*,
	*mean_length*, *rates*, *last_seen* in Unix time, *first* and *functions*.

*phasectl-json*(5) describes *rates*, *processes* and *functions*.

# EXAMPLES

What was the database doing at 03:12?

```
phasectl history --since 03:00 --until 03:15 postgresql
```

What has been unusual since yesterday?

```
phasectl history --since yesterday --rare --new --blocked
```

When did Redis save itself, and for how long in all?

```
phasectl history --function 'rdbSave*' redis
phasectl history --function 'rdbSave*' --sum redis
```

# EXIT STATUS

0 also if no visit was found, 1 for a failure, and 2 for bad usage.

# SEE ALSO

*phasectl*(1), *phasectl-report*(1), *phased-history*(5), *phased.conf*(5)
