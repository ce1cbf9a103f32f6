/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/perf-data/queue.h"

enum {
	/* Two rounds of 32 full rings. Past that, the older half goes early. */
	QUEUE_BYTES = 32 << 20,
	QUEUE_RECORDS = QUEUE_BYTES / 64,
};

struct phd_perf_queued {
	uint64_t time_nsec;
	uint32_t offset, type;
	uint16_t size, misc;
};

void phd_perf_queue_release(struct phd_perf_queue *queue)
{
	free(queue->items);
	free(queue->bytes);
	free(queue->spare);
}

static int compare_items(const void *left, const void *right)
{
	const struct phd_perf_queued *a = left, *b = right;

	return PHD_COMPARE(a->time_nsec, b->time_nsec) ?: PHD_COMPARE(a->offset, b->offset);
}

static void keep_from(struct phd_perf_queue *queue, size_t first)
{
	char *bytes = queue->spare;

	queue->count -= first;
	queue->used = 0;
	for (size_t i = 0; i < queue->count; i++) {
		struct phd_perf_queued item = queue->items[first + i];

		memcpy(bytes + queue->used, queue->bytes + item.offset, item.size);
		item.offset = queue->used;
		queue->used += item.size;
		queue->items[i] = item;
	}
	queue->spare = queue->bytes;
	queue->bytes = bytes;
}

/* Hands over the oldest records: at least `least`, and all up to `until_nsec`. */
static int flush(struct phd_perf_queue *queue, size_t least, uint64_t until_nsec)
{
	size_t done = 0;
	int r = 0;

	PHD_LIST_SORT(queue, compare_items);
	while (r >= 0 && done < queue->count &&
	       (done < least || queue->items[done].time_nsec <= until_nsec)) {
		const struct phd_perf_queued *item = &queue->items[done++];
		struct phd_perf_record record = { item->type, item->misc };

		record.fields.rest.at = queue->bytes + item->offset;
		record.fields.rest.end = record.fields.rest.at + item->size;
		r = queue->take(queue->userdata, record);
	}
	keep_from(queue, done);
	return r;
}

int phd_perf_queue_add(struct phd_perf_queue *queue, struct phd_perf_record record,
		       uint64_t time_nsec)
{
	size_t size = phd_span_length(record.fields.rest);

	queue->items = queue->items ?: malloc(QUEUE_RECORDS * sizeof(*queue->items));
	queue->bytes = queue->bytes ?: malloc(QUEUE_BYTES);
	queue->spare = queue->spare ?: malloc(QUEUE_BYTES);
	if (!queue->items || !queue->bytes || !queue->spare)
		return phd_error_set(queue->import->error, -ENOMEM, "%m");

	while (queue->count == QUEUE_RECORDS || queue->used + size > QUEUE_BYTES) {
		int r = flush(queue, queue->count / 2, 0);

		if (r < 0)
			return r;
	}

	queue->items[queue->count++] =
		(struct phd_perf_queued){ time_nsec, queue->used, record.type, size, record.misc };
	memcpy(queue->bytes + queue->used, record.fields.rest.at, size);
	queue->used += size;
	queue->newest_nsec = MAX(queue->newest_nsec, time_nsec);
	return 0;
}

int phd_perf_queue_end_round(struct phd_perf_queue *queue)
{
	uint64_t until_nsec = queue->last_round_nsec;

	queue->last_round_nsec = queue->newest_nsec;
	return flush(queue, 0, until_nsec);
}

int phd_perf_queue_finish(struct phd_perf_queue *queue)
{
	return flush(queue, 0, UINT64_MAX);
}
