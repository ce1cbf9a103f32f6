phasectl-top(1)

# NAME

phasectl-top - show the targets live, each with its phase, rates and a timeline

# SYNOPSIS

*phasectl top* [*--user*] [_PID_]...

# DESCRIPTION

Shows *phased*(8)'s targets, or those PIDs until they have ended. Below them are the phases of the
chosen target, the largest first. It waits through a restart of the daemon.
It needs a terminal; *phasectl status* and *phasectl watch* do not.

A column appears only if it was measured, and the lesser ones give way in a narrow terminal. Rates are means
over every visit to the phase, and are read about every 2 s for the rows on the screen. A row that has not
been there is sorted by the rates of its latest transition.

*PHASE*, *CLASS*, *FOR*
	The present phase, its class or *paused*, and the time since it began.

*CPU%*, *SYS%*
	CPU time, where 100 is one CPU, and the kernel's share of it.

*MEM%*, *DATA*
	The share of the CPU time that waits for memory, and the size of the data that it waits for. Without
	counters the share is an estimate; see *phased-phases*(7).

*IPC*, *STALL%*, *LLC/KI*, *FAULT/S*
	Instructions a cycle, stalled cycles, last-level misses in 1,000 instructions, and page faults
	a second.

*PROGRAM*, *PROGRAMS*
	For a target in which several programs have run: those with most of the phase's CPU time.

*FUNCTION*, *FUNCTIONS*
	The functions that distinguish the phase from the others, with their share of its CPU time, as in
	*phasectl phases*. Only root and a process's own user see them.

*SHARE*, *VISITS*, *LENGTH*
	A phase's share of the time, its visits, and their mean length.

# TIMELINE

The present is at the right. A cell stands for 250 ms, or for 20 ms to a minute when zoomed, and shows
the phase that took most of that time. Phases 1 to 9 are marked by their digit, and later ones by
*a* to *z* and *A* to *Z*. A dot is idle, a dash is paused, and a blank was not observed.
With colour the mark opens a stretch, and without it fills it.

A timeline starts filled from the history, also with the time before a restart of the daemon or the service if
the ids still mean the same. It keeps at least the last 1,024 transitions. Those that *max-signals* drops while
*top* runs are missing.

# KEYS

*q*, *F10*, *Ctrl-C*
	Quit.

*Up*, *Down*, *PgUp*, *PgDn*, *Home*, *End*; *k*, *j*, *Ctrl-B*, *Ctrl-F*, *g*, *G*
	Choose a target.

*Enter*
	Hide or show its phases. They need 16 lines.

*/*
	Search names and PIDs. *Enter* keeps the search, and *Esc* clears it.

*i*
	Hide or show idle targets.

*s*, *<*, *>*; *r*; *N*, *P*
	Sort by another column; reverse the order; sort by PID, or by CPU.

*+*, *-*
	Zoom the timelines in or out.

*Ctrl-L*; *?*, *h*, *F1*
	Draw the screen again; list the keys.

# OPTIONS

*--user*
	Use the daemon on the session bus.

*-h*, *--help*
	Show a summary.

# ENVIRONMENT

*NO_COLOR*
	Unless it is empty, use no colour.

*TERM*, *LC_ALL*, *LC_CTYPE*, *LANG*
	The terminal and its character set. A character of a name that the set lacks is shown as *?*.

# SEE ALSO

*phasectl*(1), *phasectl-watch*(1), *top*(1)
