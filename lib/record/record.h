/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tracker's whole input. Live sampling, native traces and imported files all yield these
 * records: for each process a START, then anything in order of time, then an END. A group of
 * processes gives one such stream, under its first PID, as if they were threads of one process. */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <string.h>

#include "base/settings.h"
#include "record/counter.h"
#include "record/wait.h"

enum {
	PHD_NAME_MAX = 64,
	PHD_BUILD_ID_MAX = 20,
	PHD_CPU_UNKNOWN = UINT16_MAX,
	/* A sleeping runtime's timers cause a sample now and then. It has woken only after this
	 * many with no idle gap between them. */
	PHD_WAKE_SAMPLES = 8,
	PHD_STACK_DEPTH_MAX = 64,
	/* A live phase gets so many stacks at each level. */
	PHD_STACKS_A_LEVEL = 24,
	PHD_STACK_LEVELS = 8,
	PHD_STACKS_ENOUGH = PHD_STACK_LEVELS * PHD_STACKS_A_LEVEL,
};

/* What is left of a sample's registers, once they have been reduced. */
struct phd_memory_estimate {
	bool known;	   /* otherwise the rest is 0 */
	uint8_t percent;   /* of the span, spent waiting for memory */
	uint8_t size_log2; /* of the bytes over which the code's data is scattered; 0 if it is not
			    */
};

/* One sample of one thread, or one row of a table of counters. */
struct phd_sample {
	uint64_t time_nsec; /* the end of its span */
	uint64_t span_nsec; /* the thread's CPU time that it stands for, or the row's interval */
	uint64_t address;
	uint32_t tid; /* 0 if unknown */
	uint16_t cpu;
	uint16_t measured; /* bit i: counts[i] holds a value; the others are gaps, not zeros */
	uint8_t core_type; /* tells the kinds of core apart on a hybrid CPU */
	bool kernel;
	bool estimated; /* the counts come from rare overflows: only sums of many are right */
	struct phd_memory_estimate memory;
	double counts[PHD_COUNTERS_MAX]; /* within the span, corrected for multiplexing */

	/* A tracker fills these in as the sample enters its ring. */
	uint32_t pid;		  /* of the thread's own process; 0 if unknown */
	uint32_t thread_entry;	  /* as in thread-names.h */
	uint16_t thread_serial;	  /* the low bits of that entry's */
	uint64_t unsampled_nsec;  /* the CPU time of the WORK records before the next sample */
	uint64_t code;		  /* the address that detectors see: the next, or a site */
	uint64_t mapped_code;	  /* the code address, as in code-map.h */
	uint64_t unobserved_nsec; /* of the process's time so far */
};

static inline uint64_t phd_sample_start_nsec(const struct phd_sample *sample)
{
	return sample->time_nsec > sample->span_nsec ? sample->time_nsec - sample->span_nsec : 0;
}

static inline bool phd_sample_measured(const struct phd_sample *sample, int counter)
{
	return counter >= 0 && (sample->measured >> counter & 1);
}

/* What kind of samples a process's records hold. */
struct phd_source {
	struct phd_layout layout;
	bool addresses; /* samples of threads, with addresses, as opposed to rows of counters */
	bool kernel;	/* kernel code would have been sampled */
	bool timed;	/* false if times only number the rows, `interval` apart */
	bool memory;	/* samples may have a memory estimate */
	bool ticks;	/* TICK records tell of idleness; otherwise long gaps do */
};

struct phd_start {
	const char *name; /* raw bytes, at most PHD_NAME_MAX - 1 */
	const struct phd_source *source;
	const struct phd_settings *settings; /* those of a live run; NULL for an imported file */
};

/* Executable memory, for naming addresses later. */
struct phd_mapping {
	uint64_t start, length, offset;
	const char *path; /* raw bytes */
	uint8_t build_id[PHD_BUILD_ID_MAX];
	uint8_t build_id_size; /* 0 if unknown */
};

/* A mapping of length 0 with this path says that the process whose PID is `start` ran on this host,
 * before the wall clock's time `offset`. So its JIT map may still be in /tmp. */
#define PHD_PERF_MAP_PATH "[perf-map]"

/* For a file that has no build id, a digest of its code takes the id's place: this tag, with its
 * NUL, and eight bytes of hash. */
#define PHD_DIGEST_TAG "digest:"

enum {
	PHD_DIGEST_SIZE = sizeof(PHD_DIGEST_TAG) + sizeof(uint64_t)
};

static inline bool phd_id_is_digest(const uint8_t *id, size_t size)
{
	return size == PHD_DIGEST_SIZE && memcmp(id, PHD_DIGEST_TAG, sizeof(PHD_DIGEST_TAG)) == 0;
}

/* What a text file says of the code at an address. It comes before the first sample there, and may
 * come again. Both texts are raw bytes, and empty if unknown. */
struct phd_symbol {
	uint64_t address;
	const char *name, *path;
};

/* Whose a thread is. In a live source it comes before the thread's first sample, and again if
 * either name has changed. Both are raw bytes. */
struct phd_thread_name {
	uint32_t tid, pid;
	const char *name, *program; /* the program's is that of the process's main thread */
};

struct phd_blocked {
	enum phd_wait wait;
	uint64_t length_nsec; /* so far */
};

/* The code that a thread was in at about the latest sample, and the calls that led there, innermost
 * first. A caller's address lies inside its call instruction. The kernel's have the top bit set. */
struct phd_stack {
	const uint64_t *frames;
	unsigned int depth; /* from 1 to PHD_STACK_DEPTH_MAX; outer frames may be missing */
	unsigned int level; /* it stands for 2^level times the CPU time of one at level 0 */
};

enum phd_record_kind {
	PHD_RECORD_START,
	PHD_RECORD_SAMPLE,
	PHD_RECORD_TICK, /* it has been idle since the last sample, WORK or BLOCKED */
	PHD_RECORD_LOSS, /* `lost` samples are missing here; 0 if their number is unknown */
	PHD_RECORD_EXEC, /* a new program, `name`: earlier user addresses mean nothing now */
	PHD_RECORD_MAPPING,
	PHD_RECORD_END,
	PHD_RECORD_SYMBOL,
	/* Between these two, the process may work without giving samples. */
	PHD_RECORD_GAP,
	PHD_RECORD_GAP_END,
	PHD_RECORD_THREAD,
	/* It has been at work up to now, and has used `cpu_nsec` that no sample stands for. */
	PHD_RECORD_WORK,
	PHD_RECORD_BLOCKED, /* it has stopped in the middle of its work, and is still waiting */
	PHD_RECORD_STACK,   /* it counts for the phase of the sample before it */
};

/* Pointers are borrowed for the length of the call that hands the record over. */
struct phd_record {
	enum phd_record_kind kind;
	uint32_t pid; /* 0 if the source names no process */
	union {
		struct phd_sample sample;
		struct {
			uint64_t time_nsec; /* valid for samples too */
			union {
				struct phd_start start;
				struct phd_mapping mapping;
				struct phd_symbol symbol;
				struct phd_thread_name thread;
				struct phd_blocked blocked;
				struct phd_stack stack;
				const char *name;
				uint64_t lost, cpu_nsec;
			};
		};
	};
};

static_assert(offsetof(struct phd_record, time_nsec) ==
		      offsetof(struct phd_record, sample.time_nsec),
	      "every record has its time in one place");

/* Takes records. A failure stops their source, which returns the same code and message. */
struct phd_record_sink {
	int (*take)(void *userdata, const struct phd_record *record, struct phd_error *error);
	void *userdata;
};
