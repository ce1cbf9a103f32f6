/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A record is stored as pieces: its own bytes, and then what each of its pointers leads to. */
#include "trace/spool.h"

#include <sys/param.h>
#include <uthash.h>

#include "base/hash.h"
#include "base/list.h"
#include "base/temporary-file.h"

enum {
	BLOCK_BYTES = 4096,
	POINTERS_MAX = 3,
};

struct block {
	uint64_t offset, size;
};

struct process {
	uint32_t pid;
	PHD_LIST(struct block) blocks; /* in the file; none splits a record */
	char *bytes;		       /* of the next block */
	size_t used, room;
	UT_hash_handle hh;
};

struct phd_spool {
	struct phd_record_sink sink;
	unsigned int open_count;
	struct process *waiting;
	int fd;
	uint64_t file_bytes;
};

/* Where a record has a pointer, and the size of what that leads to, which is 0 for a text */
struct pointer {
	size_t offset, size;
};

#define POINTER(field, size) ((struct pointer){ offsetof(struct phd_record, field), size })

static size_t list_pointers(const struct phd_record *record, struct pointer ret[POINTERS_MAX])
{
	struct pointer *next = ret;

	switch (record->kind) {
	case PHD_RECORD_START:
		*next++ = POINTER(start.name, 0);
		*next++ = POINTER(start.source, sizeof(*record->start.source));
		if (record->start.settings)
			*next++ = POINTER(start.settings, sizeof(*record->start.settings));
		break;
	case PHD_RECORD_EXEC:
		*next++ = POINTER(name, 0);
		break;
	case PHD_RECORD_MAPPING:
		*next++ = POINTER(mapping.path, 0);
		break;
	case PHD_RECORD_SYMBOL:
		*next++ = POINTER(symbol.name, 0);
		*next++ = POINTER(symbol.path, 0);
		break;
	case PHD_RECORD_THREAD:
		*next++ = POINTER(thread.name, 0);
		*next++ = POINTER(thread.program, 0);
		break;
	case PHD_RECORD_STACK:
		*next++ = POINTER(stack.frames, record->stack.depth * sizeof(uint64_t));
		break;
	case PHD_RECORD_SAMPLE:
	case PHD_RECORD_TICK:
	case PHD_RECORD_LOSS:
	case PHD_RECORD_END:
	case PHD_RECORD_GAP:
	case PHD_RECORD_GAP_END:
	case PHD_RECORD_WORK:
	case PHD_RECORD_BLOCKED:
		break;
	}
	return next - ret;
}

/* Most of a record is room for counts, and for what a tracker fills in. */
static size_t own_size(const struct phd_record *record)
{
	size_t counts = 0;

	if (record->kind != PHD_RECORD_SAMPLE)
		return offsetof(struct phd_record, mapping) + sizeof(record->mapping);
	while (record->sample.measured >> counts)
		counts++;
	return offsetof(struct phd_record, sample.counts) + counts * sizeof(double);
}

struct phd_spool *phd_spool_new(const struct phd_record_sink *sink)
{
	struct phd_spool *spool = malloc(sizeof(*spool));

	if (spool)
		*spool = (struct phd_spool){ *sink, .fd = -1 };
	return spool;
}

static void process_free(struct process *process)
{
	free(process->blocks.items);
	free(process->bytes);
	free(process);
}

void phd_spool_free(struct phd_spool *spool)
{
	PHD_HASH_FREE(spool->waiting, process_free);
	close_at(&spool->fd);
	free(spool);
}

/* A piece is its size and its bytes, and keeps the next one aligned. */
static int put_piece(struct process *process, const void *bytes, uint64_t size)
{
	size_t whole = sizeof(size) + roundup(size, sizeof(size));

	if (process->used + whole > process->room) {
		size_t room = process->used + whole + BLOCK_BYTES / 4;
		char *grown = realloc(process->bytes, room);

		if (!grown)
			return -ENOMEM;
		process->bytes = grown;
		process->room = room;
	}
	memset(process->bytes + process->used, 0, whole);
	memcpy(mempcpy(process->bytes + process->used, &size, sizeof(size)), bytes, size);
	process->used += whole;
	return 0;
}

static const void *take_piece(const char **at, uint64_t *ret_size)
{
	const char *bytes = *at + sizeof(*ret_size);

	memcpy(ret_size, *at, sizeof(*ret_size));
	*at = bytes + roundup(*ret_size, sizeof(*ret_size));
	return bytes;
}

static int write_block(struct phd_spool *spool, struct process *process, struct phd_error *error)
{
	struct block block = { spool->file_bytes, process->used };

	if (spool->fd < 0)
		spool->fd = phd_temporary_file_open(error);
	if (spool->fd < 0)
		return spool->fd;
	if (PHD_LIST_APPEND(&process->blocks, block) < 0)
		return phd_error_set(error, -ENOMEM, "%m");

	spool->file_bytes += block.size;
	process->used = 0;
	return phd_temporary_file_append(spool->fd, process->bytes, block.size, error);
}

static int store(struct phd_spool *spool, struct process *process, const struct phd_record *record,
		 struct phd_error *error)
{
	struct pointer pointers[POINTERS_MAX];
	size_t count = list_pointers(record, pointers);
	int r = put_piece(process, record, own_size(record));

	for (size_t i = 0; i < count && r >= 0; i++) {
		const char *target;

		memcpy(&target, (const char *)record + pointers[i].offset, sizeof(target));
		r = put_piece(process, target, pointers[i].size ?: strlen(target) + 1);
	}
	if (r < 0)
		return phd_error_set(error, r, "%m");
	return process->used < BLOCK_BYTES ? 0 : write_block(spool, process, error);
}

static int replay_block(const struct phd_spool *spool, const char *at, size_t block_size,
			struct phd_error *error)
{
	int r = 0;

	for (const char *end = at + block_size; at < end && r >= 0;) {
		struct pointer pointers[POINTERS_MAX];
		struct phd_record record = { 0 };
		uint64_t size;
		const void *piece = take_piece(&at, &size);

		memcpy(&record, piece, size);
		for (size_t i = 0, count = list_pointers(&record, pointers); i < count; i++) {
			piece = take_piece(&at, &size);
			memcpy((char *)&record + pointers[i].offset, &piece, sizeof(piece));
		}
		r = spool->sink.take(spool->sink.userdata, &record, error);
	}
	return r;
}

static int replay(const struct phd_spool *spool, const struct process *process,
		  struct phd_error *error)
{
	int r = 0;

	for (size_t i = 0; i < process->blocks.count && r >= 0; i++) {
		struct block block = process->blocks.items[i];
		PHD_AUTO(free) char *bytes = malloc(block.size);

		if (!bytes ||
		    pread(spool->fd, bytes, block.size, (off_t)block.offset) != (ssize_t)block.size)
			return phd_error_set(error, -EIO, "cannot read a temporary file back");
		r = replay_block(spool, bytes, block.size, error);
	}
	return r < 0 ? r : replay_block(spool, process->bytes, process->used, error);
}

/* NULL when out of memory. */
static struct process *add_process(struct phd_spool *spool, uint32_t pid)
{
	PHD_AUTO(free) struct process *process = calloc(1, sizeof(*process));

	if (!process)
		return NULL;
	process->pid = pid;
	HASH_ADD(hh, spool->waiting, pid, sizeof(pid), process);
	return process->hh.tbl ? PHD_TAKE(process) : NULL;
}

int phd_spool_take(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	bool starts = record->kind == PHD_RECORD_START, ends = record->kind == PHD_RECORD_END;
	struct phd_spool *spool = userdata;
	struct process *process;
	int r;

	HASH_FIND(hh, spool->waiting, &record->pid, sizeof(record->pid), process);
	if (!process && (!starts || spool->open_count < PHD_SPOOL_OPEN_MAX)) {
		spool->open_count += starts - ends;
		return spool->sink.take(spool->sink.userdata, record, error);
	}

	process = process ?: add_process(spool, record->pid);
	r = process ? store(spool, process, record, error) : phd_error_set(error, -ENOMEM, "%m");
	if (r < 0 || !ends)
		return r;

	r = replay(spool, process, error);
	HASH_DEL(spool->waiting, process);
	process_free(process);
	return r;
}
