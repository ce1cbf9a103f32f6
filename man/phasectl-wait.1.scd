phasectl-wait(1)

# NAME

phasectl-wait - wait until a target is in a phase, a class or a function, or makes a transition

# SYNOPSIS

*phasectl wait* [_OPTION_]... [_PID_]...

# DESCRIPTION

Waits until the condition holds for one of the PIDs, or for any of *phased*(8)'s targets, and prints
the event that made it so. It carries on through a restart of the daemon.

*--class*, *--function* and *--phase* describe a state: if a target is in it already, *wait* returns at once.
*--from* and *--after* describe a transition, and only one that is yet to come counts. With none of
the five, any next transition does.

Every target starts in the idle phase, even a busy one. Until its first transition it counts as
idle only once the daemon finds it asleep or stopped. For a server that takes about 1.5 s after the
attach, in which it may prove to have a light load. A paused target meets no condition.

# OPTIONS

*--name* _GLOB_, *--rule* _GLOB_, *--unit* _NAME_++
*--class* _CLASS_,..., *--function* _GLOB_, *--phase* _ID_,..., *--from* _ID_,..., *--phase-set* _NAME_, *--after* _TIME_, *--any*
	The condition. See FILTERS, CHOOSING BY FUNCTION and CHOOSING BY ID in *phasectl-watch*(1).

*--timeout* _TIME_
	Give up after this long, such as *30s*. With 0, only test the present state. A daemon that
	does not answer can add three seconds.

*-v*, *--verbose*
	Add the detectors and more to the lines; see TEXT in *phasectl*(1).

*--json*
	Print the event as JSON.

*--user*
	Use the daemon on the session bus.

*-h*, *--help*
	Show a summary.

# EXIT STATUS

*0*
	The condition holds.

*1*
	A failure: there is no daemon, a PID is not attached or its code may not be seen, or the phase ids have become void.

*2*
	Bad usage.

*3*
	All of the PIDs ended first.

*124*
	The time ran out.

# EXAMPLES

```
phasectl wait --class idle --timeout 10min 4312 && take-snapshot
phasectl wait --function 'compact*' 4312 && perf record -p 4312 sleep 1
```

# SEE ALSO

*phasectl*(1), *phasectl-watch*(1)
