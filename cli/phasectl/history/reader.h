/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fetches the daemon's history. Every function exits when memory runs out, and what returns an int
 * gives an exit status. */
#pragma once

#include "cli/client/client.h"
#include "cli/events/names.h"

#define HISTORY_OPTIONS (TAKES(SINCE) | TAKES(UNTIL))

struct history_request {
	int64_t since_usec, until_usec;
	const char *name; /* or NULL */
	pid_t pid;	  /* or 0 */
	bool code, totals;
};

/* A target as it was, up to an exec */
struct past_target {
	uint64_t id;
	uint32_t pid;
	char name[PHD_NAME_MAX], rule[PHD_NAME_MAX];
	char path[PHD_NAME_MAX];     /* on the bus, or "" if it was an earlier daemon's */
	uint64_t process_start_usec; /* 0 if that was in an earlier boot */

	PHD_LIST(struct past_file {
		uint16_t number;
		struct phd_mapping mapping; /* only its path, which it owns, and its build id */
	})
	files;
	PHD_LIST(struct past_stacks {
		char phase_set[PHD_SET_NAME_SIZE];
		uint32_t phase;
		PHD_LIST(uint64_t) places; /* each stack's depth, and then its places */
		struct phd_name caller;	   /* which names the phase, once there is a symbolizer */
	})
	stacks;
	struct phd_symbolizer *symbolizer; /* see code.h; NULL until it is needed */
	void *user;			   /* for the caller */
	UT_hash_handle hh;
};

/* Its pointers last as long as the call that hands it over, but for the target. */
struct past_visit {
	struct past_target *target;
	int64_t start_usec, end_usec;
	uint64_t length_usec, visits; /* there are several where the history has been thinned */
	const char *phase_set, *wait;
	uint32_t phase;
	enum phd_class class;
	bool first, ongoing;
	struct phd_rates rates;
	struct phd_shares processes;
	const uint64_t *code;
	size_t code_count;
};

/* Zero it to start. */
struct history_reader {
	struct names names;
	struct past_target *targets;
	unsigned int symbolizers; /* that the targets have */
	struct time_total *totals;
};

typedef void past_visit_handler(void *userdata, const struct past_visit *visit);

/* From --since, --until and an argument NAME or PID. It asks for the code. */
int history_request_parse(const struct options *options, struct history_request *ret);

/* What to say when it has found no visit */
const char *history_explain_nothing(const struct history_request *request);

/* Hands over the visits in order of their start. */
int history_read(struct history_reader *reader, const struct client *client,
		 const struct history_request *request, past_visit_handler *handler,
		 void *userdata);

/* The steps of that, for a caller that cannot wait. The first returns a negative errno. The second
 * returns the cursor of the next page, which is empty after the last, or NULL if the reply is no
 * page. */
int history_call_new(sd_bus *bus, const char *daemon, const struct history_request *request,
		     const char *cursor, sd_bus_message **ret);
const char *history_read_page(struct history_reader *reader, sd_bus_message *reply,
			      past_visit_handler *handler, void *userdata);

void history_reader_release_at(struct history_reader *reader);

/* The part of the visit that lies in the span */
struct past_visit history_clip(const struct history_request *request,
			       const struct past_visit *visit);

/* NULL if the history has none for the phase. */
const struct past_stacks *past_target_stacks(const struct past_target *target,
					     const char *phase_set, uint32_t phase);

/* The share that the visit's phase has of all the time in its set, the idle phase's left out. The
 * request must have asked for the totals. */
double history_share_of(const struct history_reader *reader, const struct past_visit *visit);
