/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/memory-check.h"

#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "perf/event-group.h"
#include "perf/memory-estimator.h"
#include "proc/clock.h"
#include "proc/kernel-file.h"

#define PERIOD_NSEC (20 * PHD_USEC)
#define TIMEOUT_NSEC (100 * PHD_MSEC)

/* Where the loop waits less, it cannot tell a good estimate from one that sees nothing. */
#define TIMED_LEAST 0.3
#define ERROR_MOST 0.3

/* Larger caches are shared by many cores. */
#define CACHE_BYTES_MOST (UINT64_C(32) << 20)

enum {
	/* The chain has a few links in each of these pages, which lie far apart. */
	PAGES = 128,
	PAGE_STRIDE = 1 << 20,
	LINKS_PER_PAGE = 16,
	LINK_STRIDE = 256,
	LINKS = PAGES * LINKS_PER_PAGE,
	MAPPED_BYTES = PAGES * PAGE_STRIDE,

	ROTATIONS = 192,
	/* The loop is timed on a chain of one link too, this many times round. */
	CACHED_LOADS = 128,
	SAMPLES = 64,
	ATTEMPTS = 4,
	RING_SIZE = 32 * 1024,
	CACHE_LEVELS_MOST = 5,
};

struct trial {
	uint64_t cache_bytes;
	char *memory;
	struct phd_data_map map;
	struct phd_memory_estimator *estimator;
	struct phd_event_group groups[PHD_CORE_TYPES_MAX];
	unsigned int group_count;
	double samples, waits;
};

static uint64_t cpu_nsec(void)
{
	return phd_clock_nsec(CLOCK_THREAD_CPUTIME_ID);
}

static uint64_t read_cache_bytes(void)
{
	uint64_t largest = 0;
	char text[32];

	for (int i = 0; i < CACHE_LEVELS_MOST; i++)
		if (phd_kernel_file_read(AT_FDCWD, text, sizeof(text),
					 "/sys/devices/system/cpu/cpu0/cache/index%d/size", i) == 0)
			largest = MAX(largest, strtoull(text, NULL, 10) << 10);

	/* Arm's system-level caches are often not listed. */
	return largest >= CACHE_BYTES_MOST / 8 ? MIN(largest, CACHE_BYTES_MOST) : CACHE_BYTES_MOST;
}

static uintptr_t *link_at(const struct trial *trial, size_t index)
{
	return (void *)(trial->memory + index / LINKS_PER_PAGE * PAGE_STRIDE +
			index % LINKS_PER_PAGE * LINK_STRIDE);
}

/* Sattolo's shuffle makes one cycle of all the links. */
static void make_chain(const struct trial *trial)
{
	unsigned short seed[3] = { 1 };

	for (size_t i = 0; i < LINKS; i++)
		*link_at(trial, i) = (uintptr_t)link_at(trial, i);
	for (size_t i = LINKS - 1; i > 0; i--) {
		uintptr_t *a = link_at(trial, i), *b = link_at(trial, nrand48(seed) % i), held = *a;

		*a = *b;
		*b = held;
	}
}

static void evict_chain(const struct trial *trial)
{
	for (size_t i = 0; i < LINKS; i++)
#ifdef __aarch64__
		__asm__ volatile("dc civac, %0" : : "r"(link_at(trial, i)) : "memory");
#else
		__builtin_ia32_clflush(link_at(trial, i));
#endif
	__sync_synchronize();
}

/* Each load is followed by rotations that turn its value full circle. Returns the CPU time of one.
 */
__attribute__((noinline, no_sanitize("address", "undefined"))) static double
follow_chain(const void *first, unsigned int loads)
{
	uint64_t begin_nsec = cpu_nsec();
	uintptr_t link = (uintptr_t)first;

	for (unsigned int i = 0; i < loads; i++) {
		link = *(const uintptr_t *)link; /* NOLINT(performance-no-int-to-ptr) */
		for (int turn = 0; turn < ROTATIONS; turn++) {
			__asm__ volatile("" : "+r"(link));
			link = link << 13 | link >> 51;
		}
	}
	return (double)(cpu_nsec() - begin_nsec) / loads;
}

/* An interrupt can only add to a time. */
static double time_share(const struct trial *trial)
{
	const void *itself = &itself;
	double cached_nsec =
		fmin(follow_chain(itself, CACHED_LOADS), follow_chain(itself, CACHED_LOADS));

	evict_chain(trial);
	return fmax(1 - cached_nsec / follow_chain(trial->memory, LINKS), 0);
}

static void read_samples(struct trial *trial, struct phd_event_group *group)
{
	union phd_perf_ring_record raw;
	struct phd_sample sample;

	while (phd_perf_ring_refresh(&group->ring)) {
		struct phd_registers registers = phd_event_group_take(group, &raw);

		if (registers.words && phd_event_group_decode(group, &raw, &sample) &&
		    !sample.kernel) {
			phd_memory_estimate(trial->estimator, &trial->map, &registers, &sample);
			trial->samples += sample.memory.known;
			trial->waits += sample.memory.percent / 100.0;
		}
		phd_perf_ring_give_back(&group->ring);
	}
}

static void sample_chain(struct trial *trial)
{
	evict_chain(trial);
	for (unsigned int i = 0; i < trial->group_count; i++)
		phd_event_group_enable(&trial->groups[i]);
	follow_chain(trial->memory, LINKS);
	for (unsigned int i = 0; i < trial->group_count; i++) {
		phd_event_group_disable(&trial->groups[i]);
		read_samples(trial, &trial->groups[i]);
	}
}

static struct phd_memory_check attempt(struct trial *trial)
{
	struct phd_memory_check check = { NAN, time_share(trial) };
	uint64_t end_nsec = cpu_nsec() + TIMEOUT_NSEC;

	if (check.timed < TIMED_LEAST) {
		check.failure =
			"a known loop hardly waits for memory here, so it cannot be checked";
		return check;
	}

	trial->samples = trial->waits = 0;
	while (trial->samples < SAMPLES && cpu_nsec() < end_nsec)
		sample_chain(trial);
	check.estimated = trial->waits / trial->samples;
	if (!trial->samples)
		check.failure = "a known loop gave no samples with registers";
	else if (fabs(check.estimated - check.timed) > ERROR_MOST)
		check.failure = "on this CPU it is wrong for a known loop";
	return check;
}

static bool begin_trial(struct trial *trial, const struct phd_event_set *event_set)
{
	const struct phd_event_group_options options = {
		(uint64_t)(PERIOD_NSEC * event_set->leader_per_nsec), RING_SIZE, .registers = true
	};
	int failed;

	trial->memory = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	trial->estimator = phd_memory_estimator_new(trial->cache_bytes);
	if (trial->memory == MAP_FAILED || !trial->estimator ||
	    phd_data_map_add(&trial->map, (uintptr_t)trial->memory,
			     (uintptr_t)trial->memory + MAPPED_BYTES) < 0)
		return false;

	madvise(trial->memory, MAPPED_BYTES, MADV_NOHUGEPAGE);
	make_chain(trial);
	for (; trial->group_count < event_set->core_count; trial->group_count++)
		if (phd_event_group_open(&trial->groups[trial->group_count], event_set,
					 trial->group_count, 0, &options, &failed) < 0)
			return false;
	return true;
}

static void end_trial(struct trial *trial)
{
	while (trial->group_count)
		phd_event_group_close(&trial->groups[--trial->group_count]);
	phd_data_map_release(&trial->map);
	phd_memory_estimator_free(trial->estimator);
	if (trial->memory != MAP_FAILED)
		munmap(trial->memory, MAPPED_BYTES);
}

struct phd_memory_check phd_memory_check(const struct phd_event_set *event_set)
{
	struct phd_memory_check check = { NAN, NAN, "registers cannot be sampled here" };
	struct trial trial = { read_cache_bytes() };

	/* Another task's turn can spoil an attempt. */
	if (begin_trial(&trial, event_set))
		for (int i = 0; i < ATTEMPTS && check.failure; i++)
			check = attempt(&trial);
	end_trial(&trial);
	check.cache_bytes = trial.cache_bytes;
	return check;
}
