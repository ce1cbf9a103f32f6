/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/thread-names.h"

#include <math.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/text.h"

/* The CPU time of one entry, or of all that have its id */
struct charge {
	uint64_t id;
	const struct phd_thread_entry *entry;
	uint64_t serial;
	double cpu_nsec;
};

void phd_thread_names_release(struct phd_thread_names *names)
{
	HASH_CLEAR(hh, names->by_tid);
	for (size_t i = 0; i < names->entries.count; i++)
		free(names->entries.items[i]);
	free(names->entries.items);
}

static struct phd_thread_entry *find(struct phd_thread_names *names, uint32_t tid)
{
	if (!names->latest || names->latest->tid != tid)
		HASH_FIND(hh, names->by_tid, &tid, sizeof(tid), names->latest);
	return names->latest;
}

static void unlist(struct phd_thread_names *names, struct phd_thread_entry *entry)
{
	assert(names->by_tid);
	HASH_DEL(names->by_tid, entry);
	entry->current = false;
	names->latest = NULL;
}

/* The clock algorithm. It ends because the table has more entries than the ring has samples. */
static struct phd_thread_entry *evict(struct phd_thread_names *names)
{
	for (;;) {
		struct phd_thread_entry *entry =
			names->entries.items[names->hand++ % names->entries.count];
		bool wanted = entry->end > names->ring->first || (entry->current && entry->used);

		entry->used = false;
		if (wanted)
			continue;
		if (entry->current)
			unlist(names, entry);
		return entry;
	}
}

static struct phd_thread_entry *make_room(struct phd_thread_names *names)
{
	struct phd_thread_entry *entry;

	if (names->entries.count >= names->ring->capacity + PHD_SLEEPING_THREADS_MAX)
		return evict(names);

	entry = malloc(sizeof(*entry));
	if (!entry || PHD_LIST_APPEND(&names->entries, entry) < 0) {
		free(entry);
		return NULL;
	}
	*entry = (struct phd_thread_entry){ .number = names->entries.count };
	return entry;
}

static struct phd_thread_entry *add(struct phd_thread_names *names, struct phd_thread_entry fields)
{
	struct phd_thread_entry *entry = make_room(names);

	if (!entry)
		return NULL;

	fields.number = entry->number;
	fields.used = true;
	*entry = fields;
	HASH_ADD(hh, names->by_tid, tid, sizeof(entry->tid), entry);
	entry->current = entry->hh.tbl;
	return names->latest = entry->current ? entry : NULL;
}

int phd_thread_names_take(struct phd_thread_names *names, const struct phd_thread_name *thread)
{
	struct phd_thread_entry *known = find(names, thread->tid);
	struct phd_thread_entry fields = { thread->tid, thread->pid };

	names->pid = 0;
	strncpy(fields.name, thread->name, sizeof(fields.name) - 1);
	strncpy(fields.program, thread->program, sizeof(fields.program) - 1);
	if (known && known->pid == fields.pid && strcmp(known->name, fields.name) == 0 &&
	    strcmp(known->program, fields.program) == 0)
		return 0;

	fields.serial = known ? known->serial : names->serials++;
	if (known)
		unlist(names, known);
	return add(names, fields) ? 0 : -ENOMEM;
}

int phd_thread_names_label(struct phd_thread_names *names)
{
	struct phd_sample *sample = phd_ring_at(names->ring, names->ring->end - 1);
	struct phd_thread_entry *entry;

	sample->pid = sample->thread_entry = sample->thread_serial = 0;
	if (!sample->tid)
		return 0;

	entry = find(names, sample->tid)
			?: add(names, (struct phd_thread_entry){ sample->tid, names->pid,
								 .serial = names->serials++ });
	if (!entry)
		return -ENOMEM;

	entry->end = names->ring->end;
	entry->used = true;
	sample->pid = entry->pid;
	sample->thread_entry = entry->number;
	sample->thread_serial = (uint16_t)entry->serial;
	return 0;
}

void phd_thread_names_charge(struct phd_thread_names *names, uint64_t first, uint64_t end)
{
	for (uint64_t i = first; i < end; i++) {
		const struct phd_sample *sample = phd_ring_at(names->ring, i);
		struct phd_thread_entry *entry = phd_thread_names_of(names, sample);

		if (entry)
			entry->cpu_nsec += (double)sample->span_nsec;
	}
}

void phd_thread_names_clear_charges(struct phd_thread_names *names)
{
	for (size_t i = 0; i < names->entries.count; i++)
		names->entries.items[i]->cpu_nsec = 0;
}

/* Leaves one charge for each id, with the names of its latest sample and the serial of its oldest
 * thread. Returns how many that is. */
static size_t sum_by_id(struct charge *charges, size_t count)
{
	size_t last = 0;

	PHD_SORT(charges, count);
	for (size_t i = 1; i < count; i++) {
		struct charge *sum = &charges[last];

		if (charges[i].id != sum->id) {
			charges[++last] = charges[i];
			continue;
		}
		sum->cpu_nsec += charges[i].cpu_nsec;
		sum->serial = MIN(sum->serial, charges[i].serial);
		if (charges[i].entry->end > sum->entry->end)
			sum->entry = charges[i].entry;
	}
	return count ? last + 1 : 0;
}

static int compare_charges(const void *first, const void *second)
{
	const struct charge *a = first, *b = second;

	return PHD_COMPARE(b->cpu_nsec, a->cpu_nsec) ?: PHD_COMPARE(b->serial, a->serial);
}

static void rank(const struct phd_thread_names *names, struct charge *charges, bool processes,
		 double cpu_nsec, struct phd_shares *ret)
{
	size_t count = 0;

	for (size_t i = 0; i < names->entries.count; i++) {
		const struct phd_thread_entry *entry = names->entries.items[i];

		if (entry->cpu_nsec > 0 && (!processes || *entry->program))
			charges[count++] = (struct charge){ processes ? entry->pid : entry->tid,
							    entry, entry->serial, entry->cpu_nsec };
	}
	count = sum_by_id(charges, count);
	qsort(charges, count, sizeof(*charges), compare_charges);

	ret->count = MIN(count, PHD_SHARES_MAX);
	for (unsigned int i = 0; i < ret->count; i++) {
		const struct phd_thread_entry *entry = charges[i].entry;

		ret->items[i] =
			(struct phd_share){ processes ? 0 : entry->tid, entry->pid,
					    .share = fmin(1, charges[i].cpu_nsec / cpu_nsec) };
		phd_text_escape(ret->items[i].name, PHD_NAME_MAX,
				processes ? entry->program : entry->name);
	}
}

int phd_thread_names_rank(const struct phd_thread_names *names, double cpu_nsec,
			  struct phd_shares *ret_threads, struct phd_shares *ret_processes)
{
	PHD_AUTO(free)
	struct charge *charges = reallocarray(NULL, names->entries.count + 1, sizeof(*charges));

	if (!charges)
		return -ENOMEM;

	rank(names, charges, false, cpu_nsec, ret_threads);
	rank(names, charges, true, cpu_nsec, ret_processes);
	return 0;
}
