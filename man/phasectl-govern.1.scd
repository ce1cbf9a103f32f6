phasectl-govern(1)

# NAME

phasectl-govern - lower the CPUs' frequency in memory-bound phases

# SYNOPSIS

*phasectl govern* [_OPTION_]...++
*phasectl govern --dry-run* [_OPTION_]... [_FILE_]++
*phasectl govern --restore*

# DESCRIPTION

While a target of *phased*(8) is in a phase of class *memory*, the governor lowers the frequency of the CPUs
that it runs on, as far as a slowdown budget allows. It does nothing for any other class, *unknown*
included, nor for a phase that is too short to pay back. It goes by the rate *memory_share*, whether that is
counted or estimated from registers, and never by IPC.

It must run as root, in the daemon's PID namespace, and only one can run at a time. *phased-governor.service*
runs it for good, with no capability and no right to write in _/sys_ but to cpufreq. The unit discards the
decisions, which would fill the journal; set *StandardOutput=journal* in a drop-in to keep them.

It has run only on simulated counters, and on simulations of intel_pstate, amd-pstate and acpi-cpufreq that
follow Linux 6.12's source. Its dry run has also run on the estimate from registers, in an x86-64 virtual
machine. Every slowdown that it prints comes from the model below, and its effect on energy has not been
measured; *./dev bench governor*, in the source, measures both.

## How far, and when

A phase waits for memory for a share _m_ of its time. At a share _s_ of the usual clock it is slower by
(1 - _m_)(1/_s_ - 1). _m_ is the phase's *memory_share*, read again every 300 ms, less 0.15 for its error. A
phase whose *memory_share* is under 0.25, or unknown, is not lowered.

The next phase also runs slowly until its transition comes. That is taken to be as late as this phase's was,
at least 100 ms, plus 1 ms for switching. So a phase uses half of the budget, then three quarters, then nine
tenths, each once it is long enough for the rest to cover that cost. At a *memory_share* of 0.95, the default budget gives
93% of the clock from 0.57 s, 90% from 1.6 s and 88% from 4.8 s. The length is the forecast, or the time
so far if that is longer, so a first visit waits and a later one need not. Memory-bound phases in a row count
as one, with the least _m_.

The usual clock is the highest of five readings of _scaling_cur_freq_, taken at full speed where a target's
thread uses half of a CPU or more. Without such readings it is the present limit. The new limit is rounded up, to
the driver's table or to 100 MHz, so a driver with three steps seldom has one within the budget. Of several
targets, the one that needs most sets it.

## What it measures

Where instructions are counted, a phase is lowered only once their rate, for each second of CPU time, has been
measured at full speed in two windows of 300 ms. If the first three windows at a lower speed all lose more than
the budget, or most of the last nine do, the phase goes back to full speed, and stays there in all its visits for
ten minutes. Without that count, the budget rests on the model alone.

A limit that does not show, or does not bring the clock halfway down, at eight checks in a row is taken back. That
is logged once, and tried again after a minute.

A phase that stays lowered gets full speed for about a second in every 30, to measure its rate and the clock again.

## Other work on the same CPUs

CPUs that share a clock are judged and lowered together: those of a cpufreq policy, the threads of a core, and
acpi-cpufreq's _freqdomain_cpus_. They are lowered only while memory-bound targets make up 90% of their busy time.
Other processes, interrupts,
threads that are not sampled and threads that have just moved are _bystanders_. Every 100 ms, the governor
tests both the last check and the last five, since _/proc/stat_ counts in steps of 10 ms. CPUs are lowered
after two clean checks, or five if they had a bystander. A target that leaves its phase gets full speed on the
signal.

## Putting values back

Each earlier value is saved before it is changed. It comes back when the phase ends, the daemon goes or misses
a ping (one every 2 s), the bus goes, or the governor exits or is suspended with Ctrl-Z. If the governor is
killed, its child *phased-guardian* puts the values back; if both are, the unit, *--restore* or the next start
does. A value that someone else has set meanwhile stays. A refused write is logged once for each policy, and
tried again.

Reading _scaling_max_freq_ gives the least of all limits, the kernel's own among them, and to write one of those
back would make it last. So:

[[ *The limit*
:< *The governor*
|  Is held at the base frequency, by _no_turbo_ or by amd-pstate's _boost_
:  Leaves the policy alone and logs that once, as it cannot see whether someone has set a higher limit. To govern with turbo off, set a limit a step under the base frequency
|  May be the kernel's, by a cooling device, _bios_limit_ or _max_perf_pct_; or is below what it has been
:  Leaves the policy alone, and logs that once
|  Is below the top for no visible cause, or falls while the policy is lowered
:  Writes a step less and then a step more, to see whether the limit follows. If so, it is someone's own, and is put back
|  Rises while the policy is lowered
:  Writes nothing

# OPTIONS

*--budget* _PERCENT_
	How much longer a memory-bound phase may take: from 0.1 to 50, and 3 by default.

*--preference*
	Leave _scaling_max_freq_ alone, and set _energy_performance_preference_ to *balance_power* at the
	same times. The processor then chooses the frequency, so only the count of instructions
	bounds the slowdown.

*--dry-run*
	Print the decisions and write nothing. It needs no cpufreq. With a _FILE_, which is anything that
	*phasectl analyze* reads, it needs no daemon either, and takes each process to have its CPUs to itself.

*--set* _NAME_=_VALUE_; *--detector* _NAME_
	Settings for the analysis of _FILE_.

*--restore*
	Put back the values that a killed governor left, and exit.

*--state* _FOLDER_
	Where the earlier values are saved, in place of _/run/phased-governor_.

*--sysfs* _FOLDER_
	Where sysfs is, in place of _/sys_. It needs *--state*, except in a dry run.

*--json*
	Print JSON, one object a line.

*--user*
	Follow the daemon on the session bus.

*-h*, *--help*
	Show a summary.

# OUTPUT

Decisions go to standard output. A live governor does not wait for a reader that has fallen behind, and
drops those lines. In JSON, times are seconds, shares are from 0 to 1, and *event* is one of these:

*speed*
	What a process needs: *time*, *pid*, *name*, *phase*, *class*, *speed* (a share of the usual
	clock), *action* and *reason*. The action is *lower*, or *keep* for the reason *class*, *slight*,
	*short*, *measuring* or *budget*. A memory-bound phase has its *memory_share*, and a lowered one the
	most that its *slowdown* is by the model.

*policy*
	What was done to a policy: *time*, *policy*, *cpus*, *action*, *reason*, and the *file* and its new
	*value*. The action is *lower*; *restore*; *hold*, if a target would have it lowered but it is not; or
	*yield*, to someone else's value.

*outcome*
	At the end of a process in a trace: *pid*, *name*, its *duration*, the time *lowered*, and the
	modelled *slowdown* of the whole run.

[[ *Reason*
:< *Meaning*
|  memory
:  Memory-bound targets have the policy to themselves
|  class
:  The phase is not memory-bound, or the target is paused
|  slight
:  It waits for memory less than a quarter of the time
|  short
:  The phase is too short so far to pay back
|  measuring
:  The *memory_share*, the usual clock or the usual rate of instructions is not known yet
|  budget
:  The phase lost more than the budget when it was lowered
|  bystander
:  Others have over 10% of the busy time
|  vacant
:  No memory-bound target runs there
|  step
:  There is no lower step within the budget
|  boost
:  The boost frequency, and so the slowdown, is unknown
|  ignored
:  The limit had no effect on the clock
|  limited
:  The limit that shows may be the kernel's
|  changed
:  Someone else has set a value, or the kernel has lowered the limit
|  offline, refused
:  The policy cannot be read, or written
|  daemon, stopping
:  The daemon has gone or hangs, or the governor is going

# EXIT STATUS

0 after a signal such as Ctrl-C. 1 if there is no daemon to start with, or no cpufreq outside a dry run, another governor is
running, the bus has gone, or a value could not be put back. 2 for bad usage.

# LIMITS

- Without a count of instructions, the budget holds only as far as the model does. A visit that ends well before
  its forecast costs more, as does a memory clock that follows the cores'.
- A phase that slows by itself while it is lowered is taken to have lost that much.
- Off x86, _scaling_cur_freq_ is mostly what the driver asked for, so a limit without effect can go unnoticed.
- A target that is polled (see *phased.conf*(5)) can run slowly for seconds after its phase has ended.
- The kernel refuses *--preference* under the *performance* governor.
- The kernel shows only the least of all limits. One that someone sets while the policy is lowered is lost if it
  equals the governor's, lies above a limit of the kernel's that is lower than the governor's, or comes in the
  very moment of a write. So is one that is hidden from the start by a limit of the kernel's with no visible cause.
- A program that reads the limit while it is lowered, and writes that back later, is taken to have chosen it.
- A group's new process is a bystander for up to a second, so a group of short-lived ones is seldom lowered.
- A thread that moves to another clock and back within one check counts as if it had stayed.
- Targets that keep moving between clocks, use under a tenth of a CPU, or run on nohz_full CPUs are seldom
  lowered. Nor are CPUs numbered above 1023.

# EXAMPLES

```
perf stat -I 100 -x, -e cycles,instructions,LLC-load-misses -o counts.csv ./solver
phasectl govern --dry-run counts.csv

phasectl attach 4312 && phasectl govern --budget 5
systemctl enable --now phased-governor
```

# SEE ALSO

*phasectl*(1), *phased*(8), *io.phased1*(5)
