phased-advise-paths(1)

# NAME

phased-advise-paths - recommend the functions and loops that are worth parallelising

# SYNOPSIS

*phased-advise paths* [_OPTION_]... _BINARY_ [_TRACE_]

# DESCRIPTION

Reads the machine code of _BINARY_, an x86-64 program or shared library with its symbols, and
estimates where its time goes without running it. It recommends each loop that runs long enough to
share among threads, each recursion that divides its work, and the functions that lead to them. It
ranks by time; it does not prove that calls or iterations are independent.

With DWARF, in the file or in a separate debug file, it gives source lines, and reports an inlined or
cloned function under its own name, with all its copies added up. Any level of optimisation will do.
A library is weighed as if each function that it exports were called once.

_TRACE_ is a recording of this very build from *phasectl record* or *perf record*, or *perf script* text; *-* is
standard input. Measured time then replaces the estimate, what takes under 1% of it is dropped, and
each recommendation names its phase.

There is a table of functions and one of loops, each with its first 30 rows:

*TIME*
	Its share of the time in _BINARY_, with its callees and inner loops.

*CPU*, *PHASE*
	With a trace: its measured time, and the phase in which it spent most time, as *phasectl analyze*
	numbers them in the same trace. It is _PID_/_PHASE_ if the trace has several processes of _BINARY_.

*CALLS*, *ENTRIES*, *CYCLES*
	How often it is entered in a run, and its average-case time for each. They stand in without a
	trace, and serve for comparison only.

*TRIPS*
	The machine loop's iterations, which unrolling and vectorising make fewer than the source's. A *~*
	marks a guess, where the bound is not constant.

*DEPTH*
	1 for a loop that is outermost in its function.

*WHERE*
	The source line or, without one, the address.

# OPTIONS

*--all*
	List every function and loop, recommended or not.

*--dot*
	Print the call graph for *dot*(1). Recommended functions are filled, and list their first three
	loops. Other callees that take 1% of the time are grey. An arrow is as thick as the time of its
	calls, and dashed in a recursion.

*--json*
	Print one JSON object.

*--set* _NAME_=_VALUE_
	Change a setting for finding the phases of _TRACE_; see *phased.conf*(5).

*-h*, *--help*
	Show a summary.

# JSON

The object has *binary*, *measured*, *note*, and the arrays *functions*, *loops* and *calls*. With a trace,
*seconds* is all its CPU time and *seconds_inside* that in _BINARY_. Shares run from 0 to 1. What is not
known is absent or null.

Functions and loops
	*rank*, *function*, *recommended*, *file*, *line*, *share*, the estimated *entries* and *cycles*; the
	*address* of its heaviest copy, and what that is *inlined_in*; with a trace, *seconds*, *phase*, the
	*phase_share* of its time that fell there, and *pid* if there are several.

Functions
	*recursive*; *block_frequency*, the passes of its most frequent block in a run; and, unless it is
	inlined, *paths*.

*paths*
	These are the paths from entry to exit that go round each loop once or not at all. *count_log10* is
	the logarithm of their number, and *average_cycles* their mean time, weighted by frequency.
	*average_case_share* of them are within 10% of that: the average-case paths. *example* is a frequent
	one of those or, if there is none, a path that comes near. It has *cycles* and *blocks*, each with its
	*address*, *file*, *line*, *frequency* in a call, and own *cycles*.

Loops
	*function_rank*, *depth*, *trips*, *bound* if it is constant, and *irreducible* if it has several ways
	in.

Calls
	The ranks of *caller* and *callee*, *share* and *recursive*.

# LIMITS

- Without a trace it cannot know the input. Code behind a debugging flag counts, and in a large program the
  deepest nest of guessed loops wins. Record a trace if you can.
- A call into another file, or through a pointer, counts as 40 cycles. A function that only a table points to,
  such as a virtual method, counts as called once, and an exception handler as never run.
- Bounds are not followed through writable globals or into callees. Loops nested over 24 deep count as part of
  the one around them.
- Samples have no stacks, so a function that two phases share lends its time, and its phase, to the callers in
  both.

# EXAMPLES

```
phased-advise paths ./solver
phased-advise paths --dot ./solver | dot -Tsvg >solver.svg

phasectl record --output solver.phased -- ./solver input
phased-advise paths ./solver solver.phased
```

# EXIT STATUS

0 on success, even if nothing is recommended; 1 for a failure; 2 for bad usage.

# SEE ALSO

*phased-advise*(1), *phasectl*(1), *dot*(1)
