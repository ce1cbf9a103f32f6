/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/hooks/preload.h"

#include <sys/eventfd.h>

#include "base/list.h"
#include "base/thread.h"
#include "cli/common/message.h"
#include "proc/maps.h"
#include "symbols/file.h"
#include "symbols/process-root.h"

enum {
	/* A smaller file is read in about a millisecond. */
	LARGE_BYTES = 1 << 20,
	WAITING_MAX = 256,
};

/* The thread shares nothing else with the loop. */
struct preload_job {
	pthread_t thread;
	int done_fd;
	struct phd_process_root root;
	PHD_LIST(struct stat) known; /* the files that the loop's cache has */
	struct phd_elf_cache cache;
};

static void job_free(struct preload_job *job)
{
	phd_elf_cache_release(&job->cache);
	phd_process_root_release(&job->root);
	close_at(&job->done_fd);
	free(job->known.items);
	free(job);
}

static int on_mapping(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct preload_job *job = userdata;
	char path[2 * PATH_MAX];
	struct stat file;

	snprintf(path, sizeof(path), "%s%s", job->root.prefix, record->mapping.path);
	if (*record->mapping.path != '/' || stat(path, &file) < 0 || file.st_size < LARGE_BYTES)
		return 0;
	for (size_t i = 0; i < job->known.count; i++)
		if (phd_file_is_same(&job->known.items[i], &file))
			return 0;

	phd_elf_cache_put(phd_elf_cache_get(&job->cache, job->root.prefix, record->mapping.path));
	return 0;
}

static void *read_files(void *userdata)
{
	PHD_AUTO(phd_process_free) struct phd_process *process = NULL;
	struct preload_job *job = userdata;

	phd_process_root_refresh(&job->root);
	if (phd_process_open(job->root.pid, &process, NULL) >= 0)
		phd_process_each_new_mapping(process, &(struct phd_space){ 0 }, 0,
					     &(struct phd_record_sink){ on_mapping, job },
					     &(size_t){ 0 }, NULL);
	eventfd_write(job->done_fd, 1);
	return NULL;
}

static void start_job(struct preloader *preloader);

static int on_done(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	struct preloader *preloader = userdata;

	pthread_join(preloader->job->thread, NULL);
	preloader->done = sd_event_source_disable_unref(preloader->done);
	phd_elf_cache_merge(preloader->cache, &preloader->job->cache);
	job_free(PHD_TAKE(preloader->job));
	start_job(preloader);
	return 0;
}

/* The kernel comes last, since few globs need it. */
static void start_job(struct preloader *preloader)
{
	struct ids *waiting = &preloader->waiting;
	struct preload_job *job;

	if (preloader->job)
		return;
	if (!waiting->count) {
		phd_kernel_preload(&preloader->cache->kernel);
		return;
	}

	job = need(calloc(1, sizeof(*job)));
	job->done_fd = eventfd(0, EFD_CLOEXEC);
	phd_process_root_init(&job->root, (pid_t)waiting->items[--waiting->count]);
	for (const struct phd_elf_cache_entry *entry = preloader->cache->entries; entry;
	     entry = entry->next)
		need_ok(PHD_LIST_APPEND(&job->known, entry->status));

	if (sd_event_add_io(preloader->loop, &preloader->done, job->done_fd, EPOLLIN, on_done,
			    preloader) >= 0 &&
	    phd_thread_start(&job->thread, read_files, job)) {
		preloader->job = job;
		return;
	}
	preloader->done = sd_event_source_disable_unref(preloader->done);
	job_free(job);
}

void preloader_add(struct preloader *preloader, pid_t pid)
{
	struct ids *waiting = &preloader->waiting;

	for (size_t i = 0; i < waiting->count; i++)
		if (waiting->items[i] == (uint32_t)pid)
			return;
	if (waiting->count < WAITING_MAX)
		need_ok(PHD_LIST_APPEND(waiting, pid));
	start_job(preloader);
}

void preloader_release(struct preloader *preloader)
{
	/* `wait` must return at once, so a thread that is still reading keeps its job. */
	static struct preload_job *volatile unfinished __attribute__((used));

	sd_event_source_disable_unref(preloader->done);
	free(preloader->waiting.items);
	if (preloader->job && pthread_tryjoin_np(preloader->job->thread, NULL) == 0)
		job_free(preloader->job);
	else
		unfinished = preloader->job;
}
