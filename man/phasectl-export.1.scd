phasectl-export(1)

# NAME

phasectl-export - write the phases in a file for Perfetto, for pprof or for a flame graph

# SYNOPSIS

*phasectl export* [_OPTION_]... _FILE_ *--format* perfetto|pprof|folded *--output* _OUTPUT_

# DESCRIPTION

Reads any file that *phasectl analyze* does, or standard input for *-*, and finds exactly the same phases, with the same
ids. A merged phase is written as the one that it proved to be. Names are looked up now, so the result needs none of the
programs. Unless everyone may read _FILE_, only its owner may read the result.

# FORMATS

*perfetto*
	A trace in Perfetto's own protobuf format. Each target is a process. Its track *phases* has a slice for each visit,
	with the phase's name and the arguments *phase*, *class*, *cpu_time* in seconds, and *functions*. Idle time has no
	slice. Each of the target's rates, such as *cpu_load* or *memory_share*, is a counter track, measured over 20 ms
	and 16 samples, or else over 250 ms. While it waits, *cpu_load* is 0 and the others keep their last values. Times are
	on the file's own clock.

*pprof*
	A gzipped profile of CPU time, by call stack. Each sample has the labels *phase*, which is the id as a number,
	*phase_name* and *process*.

*folded*
	A line for each call stack, with its CPU time in microseconds. The first two frames are the process's name and the
	phase, such as *[phase 2]*. A semicolon in a name becomes a colon.

In the last two, processes of one name are added up, and a table of counters is refused. Each phase's total is exact.
Its division is an estimate, from the stacks that were kept for it; see *phased-phases*(7). In a file without stacks,
each is a single function. Time that has none, as in a process too short for a phase, is under *[unknown]*.

# OPTIONS

*--format* _FORMAT_
	One of the three above.

*-o*, *--output* _OUTPUT_
	Where to write. *-* is standard output, which is the default for *folded*.

*--force*
	Replace a file that holds anything. See OUTPUT FILES in *phasectl*(1).

*--phase* _ID_,...
	Only these phases, by the ids that *analyze* gives. Perfetto still gets all the rates.

*-p*, *--pid* _PID_
	Only this target. Each target has its own ids.

*--detector* _NAME_; *--set* _NAME_=_VALUE_; *--model* _FILE_
	As for *analyze*.

*-h*, *--help*; *--version*; *--user*
	See *phasectl*(1).

# EXIT STATUS

0, 1 for a failure, and 2 for bad usage.

# EXAMPLES

```
phasectl export run.phased --format perfetto --output run.pftrace

phasectl export run.phased --format pprof --output run.pb.gz
go tool pprof -tags run.pb.gz
go tool pprof -top -tagfocus phase=2 run.pb.gz

phasectl export run.phased --format folded --phase 2 |
	flamegraph.pl --countname us >phase-2.svg
```

Open the first at https://ui.perfetto.dev, or query it with *trace_processor*.

# SEE ALSO

*phasectl*(1), *phasectl-analyze*(1), *phasectl-report*(1)
