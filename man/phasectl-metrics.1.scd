phasectl-metrics(1)

# NAME

phasectl metrics - print the totals of phased for Prometheus

# SYNOPSIS

*phasectl metrics* [*--user*] [*--json*] [*--functions*] [*--output* _FILE_ [*--force*]]

# DESCRIPTION

Prints what *phased*(8) has seen since it started, in Prometheus's text format. The daemon opens no
network port: *phased-metrics.timer* writes this text every 30 s for node_exporter's textfile
collector.

The label *rule* is empty for targets that were attached by hand. A host has at most 56 series for each rule, and none
names a process or, unless asked to, a function. Counters include the targets that have ended, and start again with the
daemon.

If the daemon does not answer, the output is *phased_up 0*, or nothing with *--json*, and the exit
status is 1. A daemon that was stopped is not started.

# OPTIONS

*-o*, *--output* _FILE_; *--force*
	Replace the file in one step, so that a reader never sees half. A file that holds anything is
	replaced only with *--force*. The umask and the old file's mode must let the collector read it.
	See OUTPUT FILES in *phasectl*(1).

*--functions*
	Add the label *function* to *phased_phase_info*: the first name that *phasectl phases* gives the phase. It takes a
	running target whose code the caller may see. Whoever can read the output then learns these names.

*--json*
	Print one object, with the results of *GetTotals* and *GetPhaseTotals* in *io.phased1*(5). Times are in seconds.

*--user*
	Use the daemon on the session bus.

*-h*, *--help*
	Show a summary.

# METRICS

*phased_up*, *phased_build_info*{version}
	Whether the daemon answered, and its version.

*phased_last_update_timestamp_seconds*
	When it answered, in Unix time. See STALE FIGURES.

*phased_phase_seconds_total*{rule, phase_set, phase}, *phased_phase_visits_total*{rule, phase_set, phase}
	The time in each of a rule's ten main phases, and the visits to it. Those are the ones with the most time, a
	running build's before any other's, and never the idle one. *phase_set* names the set that the id is from, so a
	new build has new series. Targets that were attached by hand have none.

*phased_phase_info*{rule, phase_set, phase, class}
	1, for each of those phases.

*phased_new_phases_total*{rule}
	First visits, to phases that had never been seen before.

*phased_class_seconds_total*{rule, class}
	The time that targets spent in each class, from each onset to the next. A paused target
	counts for none. Time that was read before a change was detected stays with the earlier class.

*phased_transitions_total*{rule, class}
	By the class of the new phase, whether or not *max-signals* let them be sent.

*phased_targets*{rule, class}
	Those that are not paused.

*phased_samples_total*{rule}, *phased_lost_samples_total*{rule}
	The samples taken, and those lost because the daemon did not keep up.

*phased_sampled_seconds_total*{rule}, *phased_counted_seconds_total*{rule}
	The CPU time that the samples stand for, and the part of it for which the counters ran.

*phased_coverage_ratio*{rule}
	The second over the first; absent before the first sample. Multiplexing and time that was not observed
	lower it.

*phased_memory_known_seconds_total*{rule}, *phased_memory_wait_seconds_total*{rule}
	The CPU time in phases that have a *memory_share*, and that share of it. The rate of the second over
	the rate of the first is the rule's *memory_share*. Without counters it is an estimate.

*phased_cpu_seconds_total*, *phased_resident_memory_bytes*
	The daemon's own cost. What a sample takes from its target is not in them.

# STALE FIGURES

node_exporter serves a file however old it is. So the file never keeps figures that are known to be dead:

[[ *When*
:[ *The file*
:< *The alert*
|  The daemon is down, or hangs
:  has only *phased_up 0*
:  PhasedDown
|  The timer is stopped
:  is removed
:  PhasedMetricsGone
|  It cannot be written
:  has an old timestamp
:  PhasedMetricsStale

To leave out a host of the last kind, as the dashboard does, end a query with:

```
and on (job, instance) (time() - phased_last_update_timestamp_seconds < 120)
```

# FILES

_/usr/share/phased/dashboard.json_
	A dashboard to import into Grafana: time and visits by phase and by class, new phases, and the daemon's cost.

_/usr/share/phased/alerts.yml_
	Rules for Prometheus's *rule_files*. Beside the three above, *PhasedNewPhase* is for work never seen before,
	*PhasedBlocked* for a rule that is blocked a tenth of the time, and *PhasedLosingSamples* for a twentieth of them lost.

# EXAMPLES

With Debian's prometheus-node-exporter, whose collector reads _/var/lib/prometheus/node-exporter_:

```
systemctl enable --now phased-metrics.timer
```

Whoever can reach node_exporter then learns how busy each rule's processes are. For another folder,
run *systemctl edit phased-metrics.service*:

```
[Service]
Environment=FOLDER=/var/lib/node_exporter/textfile
ReadWritePaths=/var/lib/node_exporter/textfile
```

For the names of functions, the service must also be able to read other users' programs:

```
[Service]
Environment=OPTIONS=--functions
CapabilityBoundingSet=CAP_SYS_PTRACE
ProtectHome=read-only
ProcSubset=all
```

The share of each rule's working time that is memory-bound, over all hosts:

```
sum by (rule) (rate(phased_class_seconds_total{class="memory"}[5m]))
/ (sum by (rule) (rate(phased_class_seconds_total{class!="idle"}[5m])) > 0)
```

# SEE ALSO

*phasectl*(1), *phased.conf*(5), *io.phased1*(5)
