/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file says from which id a later daemon must go on. That is kept well ahead of the ids that are
 * given, so a crash between two saves cannot make one come again. */
#include "daemon/storage/set-cache.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <utlist.h>

#include "base/bus.h"
#include "daemon/log/log.h"
#include "phase/phase-set-file.h"
#include "proc/clock.h"

/* The least time between two saves of a set, and how long one waits for its next user */
#define PAUSE_NSEC PHD_SEC
#define ACCURACY_USEC (50 * PHD_MSEC / PHD_USEC)

enum {
	RESERVED_IDS = 256,
	/* Sets that have no user, and could not be saved */
	UNSAVED_SETS_MAX = 16,
};

struct set_save {
	struct cached_set *cached;
	pthread_t thread;
	sd_event_source *done;

	/* The thread uses only these. */
	struct set_key key;
	int folder, done_fd;
	uint32_t id_limit;
	int result, limit_result;
	size_t size;
	uint8_t bytes[];
};

static void save_free(struct set_save *save)
{
	sd_event_source_disable_unref(save->done);
	close_at(&save->folder);
	close_at(&save->done_fd);
	free(save);
}
PHD_DEFINE_AUTO(struct set_save *, save_free)

static void schedule(struct set_cache *cache);

uint64_t set_cache_new_name(void)
{
	uint64_t name;

	arc4random_buf(&name, sizeof(name));
	return name ?: 1;
}

static void *write_save(void *userdata)
{
	struct set_save *save = userdata;

	save->result = set_file_write(save->folder, &save->key, save->bytes, save->size);
	if (save->result < 0)
		save->limit_result =
			set_file_write_limit(save->folder, &save->key, save->id_limit, true);
	eventfd_write(save->done_fd, 1);
	return NULL;
}

static void note_failure(struct set_cache *cache, struct cached_set *cached, const char *cause)
{
	phd_error_format(&cache->failure, 0, "new phases will not outlast the daemon: %s", cause);
	if (!cached->failed)
		log_event(LOG_WARNING, "store", "%s", cache->failure.message);
	cached->failed = true;
}

static void finish_save(struct set_cache *cache)
{
	PHD_AUTO(save_free) struct set_save *save = PHD_TAKE(cache->save);
	struct cached_set *cached = save->cached;
	struct phd_error error;

	pthread_join(save->thread, NULL);
	if (save->limit_result == 0)
		cached->set.id_limit = save->id_limit;
	else if (save->limit_result == -ENOENT)
		cached->set.id_limit = UINT32_MAX;

	cached->due_nsec = phd_now_nsec() + PAUSE_NSEC;
	if (save->result == 0) {
		cached->failed = false;
		return;
	}
	phd_error_format(&error, save->result, "cannot write to %s: %m", cache->state->path);
	note_failure(cache, cached, error.message);
}

static int on_saved(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	finish_save(userdata);
	schedule(userdata);
	return 0;
}

/* At the end there is no loop, and the caller waits. */
static int start_save(struct set_cache *cache, struct cached_set *cached, struct phd_error *error)
{
	PHD_AUTO(save_free) struct set_save *save = malloc(sizeof(*save) + PHD_SET_FILE_BYTES_MAX);
	int r = 0;

	if (!save)
		return phd_error_set(error, -ENOMEM, "%m");

	*save = (struct set_save){ cached, .key = cached->key,
				   .folder = set_files_open(cache->state, true, error),
				   .done_fd = eventfd(0, EFD_CLOEXEC),
				   .id_limit = cached->set.next_id + RESERVED_IDS };
	if (save->folder < 0)
		return save->folder;

	save->size = phd_phase_set_encode(&cached->set, save->id_limit, save->bytes);
	if (save->done_fd < 0)
		r = -errno;
	else if (cache->loop)
		r = sd_event_add_io(cache->loop, &save->done, save->done_fd, EPOLLIN, on_saved,
				    cache);
	r = r < 0 ? r : -pthread_create(&save->thread, NULL, write_save, save);
	if (r < 0)
		return phd_error_set(error, r, "cannot start to save them: %m");

	cached->set.id_limit = MIN(cached->set.id_limit, save->id_limit);
	cached->reserved = true;
	cache->save = PHD_TAKE(save);
	return 0;
}

static void save(struct set_cache *cache, struct cached_set *cached)
{
	struct phd_error error;

	cached->changed = false;
	if (start_save(cache, cached, &error) < 0)
		note_failure(cache, cached, error.message);
}

static int write_limit(struct set_cache *cache, const struct cached_set *cached, uint32_t id_limit)
{
	PHD_AUTO(close) int folder = set_files_open(cache->state, false, NULL);

	return folder < 0 ? folder : set_file_write_limit(folder, &cached->key, id_limit, false);
}

/* The ids that were reserved, and not given, go back. */
static void drop(struct set_cache *cache, struct cached_set *cached)
{
	if (cached->reserved)
		write_limit(cache, cached, cached->set.next_id);
	LL_DELETE(cache->sets, cached);
	phd_phase_set_release(&cached->set);
	free(cached);
}

static int on_timer(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct set_cache *cache = userdata;
	uint64_t now_nsec = phd_now_nsec();
	struct cached_set *cached, *next;
	unsigned int unsaved = 0;

	LL_FOREACH_SAFE(cache->sets, cached, next) {
		if (cache->save || cached->due_nsec > now_nsec)
			continue;
		if (cached->changed)
			save(cache, cached);
		else if (!cached->users && (!cached->failed || ++unsaved > UNSAVED_SETS_MAX))
			drop(cache, cached);
	}
	schedule(cache);
	return 0;
}

static void schedule(struct set_cache *cache)
{
	uint64_t due_nsec = UINT64_MAX;
	unsigned int unsaved = 0;

	for (const struct cached_set *each = cache->sets; each && !cache->save; each = each->next)
		if (each->changed ||
		    (!each->users && (!each->failed || ++unsaved > UNSAVED_SETS_MAX)))
			due_nsec = MIN(due_nsec, each->due_nsec);

	cache->timer = sd_event_source_disable_unref(cache->timer);
	if (due_nsec != UINT64_MAX)
		sd_event_add_time(cache->loop, &cache->timer, CLOCK_MONOTONIC,
				  due_nsec / PHD_USEC + 1, ACCURACY_USEC, on_timer, cache);
}

static void load(struct set_cache *cache, struct cached_set *cached)
{
	PHD_AUTO(close) int folder = set_files_open(cache->state, false, NULL);
	int r = folder < 0 ? -ENOENT : set_file_read(folder, &cached->key, &cached->set);

	if (r == 0)
		return;
	if (r != -ENOENT)
		log_event(
			LOG_WARNING, "store",
			"cannot read a program's phases from %s, so they get a new set of ids: %s",
			cache->state->path, r == -EBADMSG ? "the file is damaged" : strerror(-r));
	phd_phase_set_release(&cached->set);
	phd_phase_set_init(&cached->set, set_cache_new_name());
}

struct cached_set *set_cache_get(struct set_cache *cache, const struct set_key *key)
{
	struct cached_set *cached = cache->sets;

	while (cached && memcmp(&cached->key, key, sizeof(*key)) != 0)
		cached = cached->next;
	if (!cached) {
		cached = calloc(1, sizeof(*cached));
		if (!cached)
			return NULL;

		cached->key = *key;
		phd_phase_set_init(&cached->set, set_cache_new_name());
		load(cache, cached);
		LL_PREPEND(cache->sets, cached);
	}
	cached->users++;
	return cached;
}

void set_cache_put(struct set_cache *cache, struct cached_set *cached)
{
	if (!cached || --cached->users)
		return;

	if (!cached->changed)
		cached->due_nsec = phd_now_nsec() + PAUSE_NSEC;
	schedule(cache);
}

void set_cache_reserve(struct set_cache *cache, struct cached_set *cached)
{
	uint32_t id_limit = cached->set.next_id + RESERVED_IDS;

	if (cached->reserved || cached->set.id_limit == UINT32_MAX ||
	    write_limit(cache, cached, id_limit) < 0)
		return;

	cached->set.id_limit = id_limit;
	cached->reserved = true;
}

void set_cache_note_change(struct set_cache *cache, struct cached_set *cached)
{
	cached->changed = true;
	schedule(cache);
}

void set_cache_release(struct set_cache *cache)
{
	cache->timer = sd_event_source_disable_unref(cache->timer);
	cache->loop = NULL;
	if (cache->save)
		finish_save(cache);

	while (cache->sets) {
		if (cache->sets->changed || cache->sets->failed)
			save(cache, cache->sets);
		if (cache->save)
			finish_save(cache);
		drop(cache, cache->sets);
	}
}
