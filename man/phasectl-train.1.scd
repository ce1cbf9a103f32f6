phasectl-train(1)

# NAME

phasectl-train - learn a program's phases, for ids that hold in every run

# SYNOPSIS

*phasectl train* *--output* _MODEL_ [_OPTION_]... _FILE_...

*phasectl* *run*|*record*|*attach*|*analyze* *--model* _MODEL_ ...

# DESCRIPTION

Reads recordings of one program, and writes a model of its phases. It needs no labels. A _FILE_ is from
*phasectl record* or *perf record*, or is the output of *perf script --show-mmap-events*; *-* is standard input. The
program is the executable that has the most samples, so wrapper scripts and helpers in the recordings do
no harm. Two or three runs that between them do every kind of work are enough. The same files, in the
same order and with the same options, give the same model.

It prints the phases, the largest first, with their names, their share of the time, their visits, the number of traces that have them
and the files that their code is in. Then it leaves out each trace in turn, or five of them if there are
more, trains on the others, and compares the result with what the working-set detector finds in that trace:

*SWF*
	With *--verbose*: the Shifted Weighted F score of the onsets, which are dated in hindsight; see *phasectl-score*(1).

*SAME ID*
	The share of the time that has the id which the same work had in the other traces.

*NOVEL*
	The share of the time that the model does not know. If it is large, record more runs.

# OPTIONS

*-o*, *--output* _MODEL_; *--force*
	Where to write the model; see *phased-model*(5). A file that holds anything is replaced only with
	*--force*, and only once training has succeeded.

*--mixture*
	Classify each interval with a Gaussian mixture over a few features, as Chiu, Marlin and Moss do.
	It scores far lower than the default, which tests a profile of each phase's code after every sample.
	A process that a mixture follows is never sampled at *steady-rate*. A longer *--interval* is steadier,
	and later.

*--features* _N_; *--clusters* _N_; *--interval* _TIME_
	For *--mixture*: up to 32 features, 12 by default; up to 32 clusters, 8 by default; and the length
	of an interval, from 1ms to 10s and 10ms by default.

*--seed* _N_
	The seed of the mixture's random choices; 1 by default. The default method makes none.

*-v*, *--verbose*
	Add the column *SWF*.

*--json*
	Print one object, with *model* (its checksum, as in *phasectl status --json*), *program*, *method*,
	*traces*, *processes*, *samples*, *novel_share*, *phases* (*phase*, *share*, *visits*, *traces*,
	*mean_length*, *code*), *features* for a mixture, and *validation* (*trace*, *swf*, *same_id_share*,
	*novel_share*).

*-h*, *--help*
	Show a summary.

# USING A MODEL

*--model* takes the place of the detector. A rule in *phased.conf*(5) names one with *model-file*. The process
is sampled at the full rate until a phase has lasted 2 s. With *steady-after=20ms* the ids hold on half the
samples, but changes are found twice as late. A target takes about as much time and memory as with the
working-set detector.

Ids
	The model's phases have the ids from 1 to their number, in every run, and never merge. Work that
	it does not know gets higher ids, which hold for that process alone, and its transitions have
	*novel* set. Training again gives other ids.

Other programs
	A wrapper script, or a followed child that runs another program, has only novel phases. The
	model applies from the moment that a process executes its program. If none does, *run*, *record* and
	*analyze* end with status 1. *attach* refuses a process that runs another program, unless it is a
	group or its children are followed.

Groups
	A group's recording trains a model of all its work, for the program that did most of it. That model
	applies to a whole group once any member has run the program, and to the program on its own.

Other builds
	A model is refused, by the name of the file, for another build of the program, or of a library that
	its phases cannot be told apart without. *run* and *record* say so at once, leave the command
	running with only novel phases, and end with status 1 if it succeeds. In another build of any other
	library, only the time spent there counts, with a warning if that matters. Files may move, and
	neither a reboot nor another kernel voids a model.

Recordings
	A trace never holds the model. One that was recorded with a model replays to the same transitions
	if *analyze* is given that model, and otherwise to those of the detector.

The daemon
	*attach* hands over the model's contents, so the file may then go. The target keeps it through a
	restart of the daemon. A rule's process that runs another build is watched without the model.

# LIMITS

- The same code on other data is one phase. Only a mixture looks at counters.
- Two scripts on one interpreter are one program. The other's work is novel only if it runs other code.
- Generated code and the kernel are known only by how widely their samples are spread. Jobs there with the
  same spread share an id, even new ones. In each run, the first visit to such a phase is named after 25 to
  200 samples.
- New work that runs part of a broad phase's code, such as a warm-up's, has that id for 96 samples, and is
  then novel from its onset.
- Work of under 60 samples at a time, or 100 in all, is not learnt, so train on a quiet machine. Beyond 28
  kinds of work, those with the shortest visits stay novel.
- A file without a build id is known by a digest of its code and, from 32 MiB of code, by its modification
  time.
- A file whose id is known to only one of the model and the process counts as another build. That happens if
  neither the kernel nor the recording gives the id, and the file is unreadable, deleted or not local. If
  neither knows it, as after *perf record* without *--buildid-mmap*, name and size decide, so a small change
  can go unnoticed.
- Beyond 8,192 executable mappings, 4,096 files or 512 KiB of their paths, the rest count as generated code.
- Training takes at most 8,388,608 samples.

# EXAMPLES

```
for input in a b c; do phasectl record -o $input.phased -- ./solver $input.dat; done
phasectl train -o solver.model a.phased b.phased c.phased
phasectl run --model solver.model -- ./solver d.dat
phasectl attach --model solver.model 4312 && phasectl wait --phase 3 4312
```

# SEE ALSO

*phasectl*(1), *phasectl-score*(1), *phased-model*(5), *phased.conf*(5)
