phasectl-analyze(1)

# NAME

phasectl-analyze - find the phases in a recording, perf's output or a table of counters

# SYNOPSIS

*phasectl analyze* [_OPTION_]... _FILE_

# DESCRIPTION

Reads _FILE_ once, or standard input for *-*, and recognises its format. A recording of *phasectl record*
gives exactly the transitions of its live run, unless settings are given; see *phased-trace*(5). The other
formats are below. Any of them may be compressed with gzip, xz or zstd. Other compression and UTF-16 are refused, with
the command that converts them. Every verb that takes a trace reads the same formats.

# OPTIONS

*--set* _NAME_=_VALUE_; *--detector* _NAME_; *--model* _FILE_; *--json*; *-v*, *--verbose*; *-h*, *--help*
	See *phasectl*(1).

*--series*
	Also print the detector's series. For *chunks* that is each chunk's similarity, from the second on, at
	the time of its last sample. For *heck* it is the chosen scale, its threshold and its detail.

*--correlate* _NAME_=_VALUE_,...
	Run *chunks* a second time with these settings changed, and give Pearson's correlation of the two
	similarity series. If their steps differ there are two figures: one averages the finer values that end
	in each coarse chunk, and one replicates the coarse value. A constant series has no correlation.

The last two select the *chunks* detector, unless another is named.

# ALL TEXT FORMATS

Lines end in LF, CRLF or CR. A UTF-8 byte-order mark, empty rows, *#* comments and up to 64 lines of title are
skipped; above symbols or untimed perf script, two. If no header ends the title, a warning names its lines.

A broken line stops the run, with its number and the cause. A broken last line without a line end is left out
with a warning. A file without times has its rows or samples *interval* apart.

Twelve events become counters. Cycles, instructions, L1 and last-level misses, branches, branch misses,
stalls, page faults and context switches come first, under perf's, PAPI's or the vendor's names in any letter
case. Others follow in the file's order. Times and ratios, such as *task-clock*, are used only if there is
nothing else.

The class *memory* takes last-level misses or stalls on memory, such as *LLC-load-misses*. IPC, other stalls and
*cache-misses* can only rule it out; see *phased-phases*(7). To give an event a role, rename it in the file, as
to *llc_misses*.

An event given as both *:u* and *:k* is added up, as in *cycles:uk*. Hardware events count towards IPC and the
class only if they have the same privilege levels. Any other keeps its own name, with a warning.

A file is refused at the line that passes a limit: 16 MiB a line, or 256 KiB for a row with quotes; 4,096
columns or event names; 100,000 lines in an interval of perf stat; 4,096 processes, or as many at one time in
a recording. Memory does not grow with the file: while 128 processes are open, the samples of any more wait in a temporary
file in *TMPDIR*, and each of those processes is analysed when it ends.

# PERF.DATA

A file from *perf record* is read as it is, without perf, also if it is from *-z* or *-o -*. Events, processes and
*group=yes* are as for PERF SCRIPT, with exact PIDs, mappings and build ids. The call chains of *-g* name the phases, up
to the first address that is not code, and the stacks of *--call-graph dwarf* are unwound. A file that was cut short is read with a warning. The folder of *--threads* and
a big-endian file are refused; give their *perf script* text.

# PERF SCRIPT

Use *perf script -F +pid*. Any fields will do if they include *ip*. *--header*, *--ns*, *--reltime*, call
chains, source lines and *--show-*_KIND_*-events* are understood. *--deltatime* is refused, and so is
*--show-round-events*, which leaves samples out of order.

Events
	The samples are those of a timer or of cycles, or else of the commonest event, judged by the first 256
	such samples or 4 MiB. The members of its group, as in *-e '{cycles,instructions}:S'*, are its counts.
	Other events are ignored, since their periods come in lumps. Without a timer's period, a sample stands
	for the time since its thread's last, less any sleep.

Call chains
	The innermost frame is the sample, and its callers name the phase. perf gives addresses within their
	files, so each file gets its own range.

Processes
	Each has its own result; the idle task has none. A file without ids is one process. A process has the
	name of its main thread if that has a sample in its first 4,096 lines; else of its executable; else of
	its first thread. A main thread with a new name and new code is an exec.

Threads without PIDs
	These are grouped, with a warning, by up to 64 user addresses, and again when a name changes. A thread
	is not in a process with another executable, another _perf-PID.map_, or the same file at a distant
	address. Otherwise it is in one that shares its executable, map, name or nearby addresses. So a child
	that does not exec stays with its parent, and two runs of one program with call chains are one
	process. If the one id proves to be the PID, as with *-F pid*, no threads are named from then on.

With *--set group=yes*
	All of the file's processes are one target, under the first PID, and transitions and phases name
	those that did the work. Code is pooled by file and offset if the file has *--show-mmap-events*, call
	chains or *-F +dsoff*. Otherwise it is pooled by file, symbol and place within a page, which tells
	code without symbols apart less well. Without *dso*, addresses are taken as they are.

# PERF STAT

Use *perf stat -I 100 -o* _FILE_, as text, *-x* or *-j*, in any locale. The separator of *-x* has up to 15
bytes, without digits, quotes, *<* or a lone point.

- Counts for each CPU, core, thread or cgroup are added up. A cgroup beside one that contains it is refused.
- *<not counted>* is a gap, not a zero. An interval without any count is time asleep.
- An event that is *<not supported>*, or absent from the first interval, is ignored. One listed twice counts
  once.
- *cpu_core* and *cpu_atom* give one counter. perf scales each up to the whole interval, so the one that ran
  longest is used. If both counted throughout, as with *-a*, they are added.
- Metrics and *--summary* are skipped. So is the program's output on lines of its own, with a warning.

# TABLES

CSV, or columns between tabs, bars or blanks. A header names the columns, and each row holds the counts of one
interval. The header may be a comment, and may have a row of groups above it and a row of units below it.

```
time (ms);cycles;instructions (k);L1 misses
100;2.400.000;3.100,5;12.000
200;2.390.000;n/a;11.800
```

Time
	A column *time*, *timestamp*, *t* or *elapsed* is the end of the interval, and must rise. It is in
	seconds, unless the header says *ns*, *us*, *ms*, *min* or *h*. Without one, *start time* serves, or a
	first column named *s*, *ms*, *ns*, *seconds* or the like, or the first clock. A clock is _HH:MM:SS_,
	with AM or PM or after _YYYY-MM-DD_, _YYYY/MM/DD_ or _DD.MM.YYYY_, and may pass midnight. *us*, *min*
	and *h* alone name no time. A column of dates belongs to the clock.

Duration
	In a table without times, *duration*, *interval*, *period* or *dt* with a unit, as in *duration_ms*,
	is the length of each row.

Units
	*(k)*, *(M)* and *(G)*, or *(1e3)*, *(1e6)* and *(1e9)*, after a name multiply it. A name such as
	*cycles/ms*, *cycles_per_sec* or *cycles (M/s)*, and vmstat's *cs*, is a rate. A known event with
	anything else in its name, such as *Mcycles*, is a counter under that name, and gives no IPC or class.
	One with an unknown unit below its name is ignored.

Running totals
	*(cumulative)* after a name marks one, and *(delta)* denies it. A total's first row and its resets are
	gaps. If two or more events rise at least 20 times and in most of the first 4,096 rows, while none
	falls, they are taken as totals, with a warning.

Several CPUs or tasks
	One name under numbered groups, such as *CPU0* and *CPU1*, is added up, unless a group *total*, *all*
	or *System* has it. So are rows with the same time, given a column *pid*, *tid* or *thread*, or else
	*cpu*, *core*, *socket*, *package*, *die* or *node*.

Left out with a warning
	A *Total* or *Average:* row. A row for *all*, *total*, \*, *-* or *-1* beside rows for single CPUs or
	tasks. A last interval with fewer CPUs. An unknown column that keeps rising, beside known events.

Other cells
	An empty cell, *-*, *n/a*, *NaN* or *null* is a gap. Text, row numbers and ids are ignored. A last row
	without a line end is used, with a warning if its last count is shorter than the one above.

The decimal mark
	A table has one. Where *1.234* could be read in two ways, the numbers in the next 4 MiB decide. If
	none does, a point is the decimal mark between commas, and also between tabs, bars or blanks if the
	number has one.

A table that could be misread is refused, and the message gives the fix. That is one with:

- a row whose cells do not match the header, or a second, different header;
- a row for each metric or device, or rows for several CPUs that share no times;
- one name twice with different counts, or under unlike groups such as *Socket0* and *Core0*;
- known events under different numbers of CPUs;
- a time or duration in an unknown unit, or no time but an unknown column that looks like one;
- a date that changes and is in none of the forms above;
- any other column that keeps rising, or a decimal mark that nothing decides.

Of other tools' tables, these are read:

*vmstat*
	Without *-t*. Set *interval* to its delay. Its first row is the average since boot.

*mpstat*, *pidstat*, *sar*, *sadf -d*
	With one report, that has no row for each device. *iostat* and *toplev* are refused.

*turbostat*
	With *--Summary*.

Intel PCM, with *-csv*
	Its *System* block. Where *INST* and *ACYC* stand side by side without a unit, they, *L2MISS* and
	*L3MISS* are in millions.

*likwid-perfctr -t*
	For one CPU, once *Total runtime [s]* is renamed *time*.

# SIMPOINT VECTORS

These come from Valgrind's exp-bbv, gem5 or Pin. Each line *T:*_block_*:*_count_ *:*_block_*:*_count_ ...
becomes 100 samples, shared out by count and evenly interleaved, so a block under 1% may get none. With
*chunk-size=100*, a chunk is one vector.

# SYMBOLS

Each line is one sample: a name, or an address that begins with *0x*. To keep prose out, three lines in four
must look like symbols and be indented alike, and more than one in eight of the first 4,096 must be repeats. A
first line *symbol* waives both rules, as numeric ids need.

# THE CHUNKS DETECTOR

This is the framework of Hind, Rajan and Sweeney, _Phase Shift Detection: A Problem Classification_. It cuts
the samples into chunks, and a phase is a maximal run of similar chunks. It also works live. Use it to study
how the definition of a phase changes the answer; the default detector is far more exact. *phased.conf*(5) has
its settings.

```
$ printf '%s\\n' a a b  a b b  b c c  b c b  d d d  d e e |
    phasectl analyze --detector chunks --set chunk-size=3 --set threshold=0.6 -
    0.000  a (phase 1)                         after 0 ms; new
    6.000  phase 1 ends: samples 0 to 5, from 0.000
    6.000  c (phase 2)                         after 6 s; new
   12.000  phase 2 ends: samples 6 to 11, from 6.000
```

The method leaves samples between phases, so an *ends* line, or *extent* event, gives each phase's exact
bounds. Samples count from 0, and both ends are included. A phase is announced once it is *factor* chunks
long, and the summary counts the samples after it as its own. It takes the id of the most similar of the last
64 phases; if that is the present id, there is a second extent but no transition. Chunks start afresh after
idle time, and a process that wakes into no phase gets an id without extents. *confidence* is 1 less the
lowest similarity since the last phase.

The paper has examples of overlap but no algorithm. Here a chunk starts every *chunk-size* less *overlap*
samples, a _step_, and a last one ends at the last sample. Samples that two phases share, and a gap shorter
than a step, go to the later phase, as long as the earlier stays long enough.

(*factor* + 2) × *chunk-size* samples are kept, at 128 bytes each: at most 4,194,304 for a file, and 65,536
for a live process. For ids and *breakup=average*, a phase keeps its *factor* × *chunk-size* commonest values,
from 1,024 to 65,536. *breakup=complete* takes quadratic time, and fails past 8,192 different chunks or
2,097,152 values (70 MB).

# THE HECK DETECTOR

This is the offline method of Heck, _Detecting Phases in Cache-miss Traces with Wavelets_. It splits one
counter's series into details at several scales. At each it raises a threshold over the peaks in equal steps,
and scores the longest run of thresholds that keeps about the same peaks. The best scale, at the top of its
run, marks the phases. It keeps every sample, up to 4,194,304, at about 200 bytes each.

# EXAMPLES

```
perf record -g -- ./program && phasectl analyze perf.data

perf stat -I 100 -x, -e cycles,instructions,cache-misses -o counts.csv -- ./program
phasectl analyze --detector heck --set counter=cache-misses counts.csv
```

# SEE ALSO

*phasectl*(1), *phasectl-report*(1), *phased-phases*(7), *perf-script*(1), *perf-stat*(1)
