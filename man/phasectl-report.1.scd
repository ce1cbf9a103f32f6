phasectl-report(1)

# NAME

phasectl-report - draw the phases in a trace or a span of history as one HTML page

# SYNOPSIS

*phasectl report* [_OPTION_]... _FILE_ *--output* _PAGE_

*phasectl report* *--since* _TIME_ [*--until* _TIME_] [_NAME_|_PID_] *--output* _PAGE_

# DESCRIPTION

Reads any file that *phasectl analyze* does, or standard input for *-*, and finds exactly the same
phases. The page has their timeline, the table of phases with their names and flame graphs, the
counters, the similarity of chunks of code, the wavelet details with their thresholds, and the
transitions, also counted by pair of phases. A part that the file cannot give says why.

The page is one file of less than 2 MB, however long the trace. It uses no network, and needs a browser that
runs scripts. Unless everyone may read _FILE_, only its owner may read the page. It holds the names of
processes, programs, functions and counters, and of the trace without its folder. Its Content-Security-Policy allows
only its own script and style, and names are only ever text.

# OPTIONS

*-o*, *--output* _PAGE_
	Where to write the page. *-* is standard output.

*--force*
	Replace a file that holds anything. See OUTPUT FILES in *phasectl*(1).

*--detector* _NAME_; *--set* _NAME_=_VALUE_
	As for *analyze*. The settings of the *chunks* detector shape the similarity graph whichever
	detector finds the phases.

*--model* _FILE_
	Name the phases by a model from *phasectl train*, in place of a detector.

*--since* _TIME_, *--until* _TIME_
	Draw this span of the daemon's history, in place of a file. See HISTORY.

*-h*, *--help*; *--version*; *--user*
	See *phasectl*(1).

# ON THE PAGE

All charts share one time axis, in seconds since the trace began. Point at a chart to read its values.

The wavelet charts show steps in the natural logarithm of each rate, so 0.69 is a doubling. The dashed threshold is the
least step that matters, and each peak past it has a mark, and its verdict in the table below. A peak that
passes every test makes no transition if another scale or the code has already shown the change, or if it
leads back to the phase's own level. A merged phase is drawn as the one that it proved to be. In samples, a
rate per second is per second of CPU time.

Processes are summed by name, with their share of the samples. One that ended within a second and had no transition is
_too short_ for phases, and is drawn as running. A phone shows the main columns of each table, and a phase's rates in its panel.

A click on a phase, in any chart or table
	Choose it. Its visits light up, and a panel has its flame graph, its visits and the phases that follow it.
	Escape or a second click ends the choice. A click on a function widens it, and the arrow keys move among them.

A column's heading
	Sort the table, and then reverse it.

Tab to a chart; left and right arrows, Home, End; Enter
	Read it, from one visit, peak or point to the next; choose the phase there.

Drag, Ctrl+wheel, *+* and *-*
	Zoom. The address then leads to that view, and to the chosen phase.

Shift+wheel, left and right arrows
	Pan. In a chart, the arrows need Shift.

Double click, *0*
	Show all.

A row of the processes, the transitions or the visits
	Show that process, or that visit.

# HISTORY

With *--since* or *--until*, the page has the visits that *phasectl-history*(1) lists for that span and that _NAME_
or _PID_, cut to the span. Times are times of day, in the browser's zone. The curves are each visit's load, and its
shares in the kernel and waiting for memory. The history has no samples, so there is no similarity and no wavelet
detail. Only its owner may read the page, and a span without visits is a failure.

A process is one row through restarts of the daemon, but has a row for each set of ids that it has used.

# LONG TRACES

The tables' counts stay exact, but charts are thinned, and zooming does not undo that.

- A curve has up to 8,192 points. Neighbours are pooled into their least, mean and greatest value, so a spike
  keeps its height.
- Beyond 8,192 visits, short ones to one phase that lie close together become one bar. Forgotten phases share
  a row.
- Of the wavelet peaks, the 4,096 that came nearest to passing keep the reason for their verdict.
- The 24 busiest processes have curves and flame graphs, of up to 8,192 frames; the narrowest go first. 256 have
  functions. The page says how many it had no room for, and the sums by name count those too.

# EXIT STATUS

0, 1 for a failure, and 2 for bad usage.

# EXAMPLES

```
phasectl record --output run.phased -- ./program
phasectl report run.phased --output run.html

phasectl report perf.data --output perf.html
phasectl report counts.csv --detector heck --output heck.html

phasectl report --since yesterday postgresql --output night.html
```

# SEE ALSO

*phasectl*(1), *phased.conf*(5)
