phased-history(5)

# NAME

phased-history - the database of past visits

# DESCRIPTION

*phased*(8) keeps its history in the SQLite file _history.db_ in its state folder. Only the daemon's user can
read it. Programs ask for it with *phasectl-history*(1), or with *ListHistory* in *io.phased1*(5).

A thread of its own writes it, every 3 seconds while any target is at work. Nothing is written while all
are idle, and no signal waits for the disk.

# LIMITS

*history-days* and *history-megabytes* in *phased.conf*(5) bound it. The size includes the write-ahead log.

Age is counted in the time for which the machine has been on, so a step of the clock makes nothing expire. Old
visits go at the next write or query.

When the file is full, the oldest visits of the rules and users that have the most are thinned. Short visits
of one target to one phase within one minute become one row, and later those within one hour. The row keeps
their number and their total length. A first visit, and one that has its minute or hour to itself, stay as they
were. If that is not enough, the oldest rows are dropped. Writes and queries go on meanwhile.

# FAULTS

The daemon is killed
	The last 3 seconds are lost. A visit in progress ends at the last write.

The machine loses power
	What the kernel had not yet written is lost too.

The disk is full
	The history can still be read. About 2,000 of the latest rows wait in memory, and are stored by
	the first write that finds room.

The file is damaged
	Every row that can still be read is copied to a new file, which replaces it. The log says so.
	What lay in a damaged page is lost, and a changed value that leaves its page sound goes unnoticed.

The clock is stepped
	Each visit keeps the times that the clock showed, and its true length.

The file is from a later version
	It is left alone, and there is no history until it is removed.

# SCHEMA

This is version 1, as *PRAGMA user_version* says. Later versions of phased will open it. Every table has an
integer key, *id*. Times end in their unit. Those named *uptime_msec* say when a row was written, in the
machine's uptime summed over its boots.

*clock*
	One row. *uptime_msec* is that of the last write, and *offset_msec* that at the start of the boot
	whose id is *boot*.

*targets*
	A row for each target, and a new one at each exec. It has its *pid*, *name*, *rule* and *unit*, its
	*boot*, and *process_start_usec* since then. *key* is random. *run* is a random number for one
	start of the daemon, and *serial* ends the target's path on the bus. *reader* is the user who may
	see its code, or NULL for root alone. *ongoing_visit* is the visit that the next write replaces.

*files*
	The *path* and *build_id* of the file that has this *number* in this *target*.

*stacks*
	Up to 24 call stacks of a *phase* of a *phase_set* in a *target*, if its code has frame pointers. *frames*
	has places as *code* does: those of each stack from the innermost on, without the kernel's, and then
	eight bytes of 0xff.

*merges*
	In this *phase_set*, the id *gone* proved to be *kept*. *target* found that.

*visits*
	*target*, *phase_set*, *phase*, *class*, *wait*, *first* and *ongoing*; *start_usec* and *end_usec* since
	1970; and *length_usec*, which was observed of that. *visits* counts those that the row stands for, and
	*level* how often it has been thinned.

	*rates* has a line of value and name for each rate. *processes* has a line of PID, share and
	name for each process. *code* has 64-bit little-endian places, each for an equal part of the CPU time.
	The top 16 bits are the number of a file, and the rest an offset in it. File 0 is unknown code. For
	file 1, the kernel, and for generated code, the offset is the low 48 bits of the address.

# SEE ALSO

*phased*(8), *phasectl-history*(1), *phased.conf*(5)
