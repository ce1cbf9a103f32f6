phased-advise(1)

# NAME

phased-advise - advise on how a program is built

# SYNOPSIS

*phased-advise* [_OPTION_]... _VERB_ _BINARY_ [_TRACE_]...

# DESCRIPTION

Turns a program's code, and traces of its runs, into advice. It needs no daemon, and never runs or
changes the program.

*layout* _BINARY_ _TRACE_...
	Order the functions so that the program needs fewer pages of code. See
	*phased-advise-layout*(1).

*paths* _BINARY_ [_TRACE_]
	Recommend the functions and loops that are worth parallelising. See *phased-advise-paths*(1).

# INPUT

_BINARY_ is an x86-64 ELF program or shared library. It must have its symbol table, or a separate
debug file where gdb would find it.

_TRACE_ is a recording from *phasectl record* or *perf record*, or the text of *perf script*; *-* is standard input.
Only its samples in _BINARY_ count. Where the trace has build ids, as a recording does, the file that
ran may have been a stripped or renamed copy. Otherwise it must have had the same name.

*perf script --show-mmap-events --show-task-events -F +pid* places every sample exactly. Without
those options, samples are placed by their symbols, demangled or not.

A trace of another build is refused: by its build id or, if it has none, because its addresses fall
inside instructions or outside the functions that it names.

# OPTIONS

*--json*
	Print JSON.

*-h*, *--help*
	List the verbs, or a verb's options.

*--version*
	Show the version.

# EXIT STATUS

0 on success, 1 on failure, 2 for bad usage.

# SEE ALSO

*phased-advise-layout*(1), *phased-advise-paths*(1), *phasectl*(1), *perf-script*(1)
