phasectl-json(5)

# NAME

phasectl-json - the events that phasectl prints with --json

# DESCRIPTION

Each line is an object with a string *event*. All but *source*, *daemon* and those of *diff* have *pid*, which is 0 if a file
names no process. Times and lengths are seconds, to the microsecond, on the source's own clock. Shares run
from 0 to 1. What was not measured is absent, never zero. Skip events and keys that you do not know.

```
{"event":"transition","pid":4312,"sequence":7,"onset":360.101,
 "detected":360.110,"from":2,"to":3,"class":"compute", ...}
```

# EVENTS OF ANY SOURCE

*transition*
	The integers *sequence*, *from* and *to*, the times *onset* and *detected*, and the string *class*, as
	in *PhaseChanged* of *io.phased1*(5). That signal's details follow, with lengths in seconds:
	*confidence*, *detectors*, *wait*, *first*, *novel*, *last_length*, *expected_length*, *next*, *rates*,
	*cpus*, *processes* and *threads*. In a file, the detector can also be *heck*. With
	*--function*, the event that matches, of whatever kind, has the busiest such *function*.

*merge*
	The phase *gone* has proved to be the same as the phase *kept*, and is merged into it.

*class*
	The present *phase* has a new *class*, known at *time*.

# EVENTS OF RUN, RECORD AND ANALYZE

*attached*
	Sampling has begun: the process's *name*, the *backend*, the *events* that are counted, and *notes* on
	what limits the result. The last two are arrays of strings.

*note*
	The *text* of a later note.

*summary*
	A process has ended: its *name*, its numbers of *samples* and *transitions*, its *duration*, the part
	of that which was *unobserved* if any, its *phases*, and a *forecast* object. If much of its code has no
	names, *missing_names* says why.

*source*
	The last line of *analyze*: the file's *format*, the events or columns that were used as *counters*,
	those that were *ignored*, and the first eight *warnings*.

*extent*
	A phase of the chunks detector has ended: its *start* and *end*, the same as *first_sample* and
	*last_sample*, and its *phase* unless it was never announced.

*point*
	With *--series*: one *value*, at a *time*, of the *series* of that name, such as *similarity*.

*correlation*
	With *--correlate*: the settings that it was compared *with*; the *correlation*, from -1 to 1 or null,
	over so many *pairs*; and the same as *replicated* and *replicated_pairs*. See *phasectl-analyze*(1).

# EVENTS OF DIFF

*difference*
	A phase that both recordings have: its *name* and *functions*, *before*, *after*, and the *mean_length_ratio* of
	the second to the first. *changes* lists those that are beyond the noise, in the words of *phasectl-diff*(1), and
	*significant* says whether there are any. *length_noise* is the least change in length that would count.

*unpaired*
	A phase that only one has. It has either *before* or *after*, and no ratio or noise.

*before*, *after*
	These objects have the number of *visits*, their total *time*, *mean_length* and *cpu_time*, and their
	*memory_share*.

*total*
	The last event. Its *before* and *after* have each recording's *wall_time*, *cpu_time* and *idle_time*, and
	*wall_time_ratio* is that of the second to the first. *whole* says whether both are whole runs of a command. Only
	then is there a *length_noise*, and can it be *significant*, with *longer* or *shorter* in *changes*.

# EVENTS FROM THE DAEMON

Here *time* is when *phasectl* received the signal.

*target*
	The state in which *watch* finds a process: its *name*, *phase* and *class*, the *sequence* and
	*onset* of its latest transition, and whether it is *paused*.

*paused*, *resumed*
	At *time*, the daemon stopped sampling it, or began again.

*end*
	At *time*, the daemon stopped following it, for a *reason* such as *exited* or *detached*.

*daemon*
	The daemon's *state* is now *started* or *stopped*.

*phases*
	From the verb *phases*: the process's *name*, its present *phase*, and all its *phases*, each also with
	*last_seen* in Unix time.

# OBJECTS

An element of *phases*
	Its id as *phase*, its *name* if it has functions, its *class*, its *share* of the observed time, its number of *visits*, their total
	*time* and *mean_length*, the *rates* over all visits, its *programs*, and up to five *functions*, the
	most distinctive first. Either list is absent if the phase has no such names. With a *memory_share* it
	has that rate's *memory_source*, *counters* or *registers*. If much of it waits, *memory_functions* are
	like *functions*, with shares of the time that waits, the largest first.

An element of *processes*, *threads* or *programs*
	A thread's *tid*; the *pid* of a thread or a process; its *name*; and its *share* of the sampled CPU
	time, since the onset or in the phase. Each list has the eight largest, the largest first. A file that
	does not name its threads, such as a recording from 0.2.0, gives only *threads*, without names.

An element of *functions*
	*name* is demangled and has no parameters; without a symbol it is a file's name and an offset, or a
	word in brackets such as *[kernel]*. *file* is a path or such a word, if it is known. *offset*, in the
	file, is only for code that has no symbol. *share* is of the phase's CPU time.

*forecast*
	*predictions* counts the forecasts whose outcome is known; without any, the rest is absent.
	*next_accuracy* is the share that named the next phase, and *length_error* is as in
	*phased-phases*(7). *same_as_last_next_accuracy* and *same_as_last_length_error* are the same for
	repeating the last visit.

*rates*
	As in the details of *io.phased1*(5).

# SEE ALSO

*phasectl*(1), *phased-phases*(7), *io.phased1*(5)
