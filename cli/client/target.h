/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One of the daemon's targets, as a client knows it. Times are on the client's clock, although the
 * daemon may be in another time namespace. Every function exits when memory runs out. */
#pragma once

#include <uthash.h>

#include "base/bus.h"
#include "base/list.h"
#include "cli/client/decode.h"
#include "cli/common/json.h"
#include "cli/common/strings.h"

struct target;

struct phase_merge {
	uint32_t gone, kept;
};

/* `error` is NULL if the target has its new phases. */
typedef void target_phases_handler(void *userdata, struct target *target,
				   const sd_bus_error *error);

struct target {
	/* The texts point into these: the first properties, and the latest signals that had any. */
	sd_bus_message *properties, *name_changed, *phase_changed;
	char *path;

	/* The properties in io.phased1(5) that a subscription keeps up to date */
	const char *name;
	uint32_t phase;
	enum phd_class class;
	uint64_t sequence, onset_nsec;
	bool paused;
	struct phd_transition latest; /* only its details, until there is a `phase_changed` */

	/* Those that stay as they were first read */
	uint32_t pid; /* in the daemon's namespace */
	struct ids pids;
	const char *rule, *activity, *backend, *memory_source, *model, *phase_set;
	struct phase_aliases phase_ids;
	int64_t clock_offset_nsec;
	double rate_hz, coverage;
	uint64_t lost;
	struct strings events, notes, settings; /* a setting is NAME=VALUE */
	struct json_object *json;		/* all properties and the path, for --json */

	PHD_LIST(struct phase_merge) merges;

	/* From the latest reply to target_request_phases(); every target has the idle phase */
	PHD_LIST(struct phd_phase_summary) phases;
	struct {
		sd_bus_slot *slot; /* NULL unless a reply is awaited */
		target_phases_handler *handler;
		void *userdata;
	} phases_call;

	void *subscriber_state;
	void (*release_subscriber_state)(void *state); /* the subscriber may set it */
	unsigned int references;
	UT_hash_handle hh;
};

/* Zero it to start. It holds a reference to each. */
struct targets {
	struct target **items;
	size_t count;
};

/* Reads an a{sv} of properties. */
struct target *target_read_properties(sd_bus_message *message, const char *path);

/* Reads the oa{sa{sv}} of an ObjectManager. Returns NULL for an object that is no target. */
struct target *target_read_object(sd_bus_message *message);

struct target *target_ref(struct target *target);
void target_unref(struct target *target); /* it takes NULL too */
PHD_DEFINE_AUTO(struct target *, target_unref)
void targets_release_at(struct targets *targets);

/* Decodes a PhaseChanged into `latest`, as decode_details() does. Returns false, and changes
 * nothing, if the target has had that transition already. */
bool target_apply_transition(struct target *target, sd_bus_message *signal,
			     struct json_object *unknown_details);

/* Applies a PropertiesChanged to the name, the class and `paused`. */
void target_apply_properties(struct target *target, sd_bus_message *signal);
void target_apply_merge(struct target *target, uint32_t gone, uint32_t kept);

/* The id that this one stands for after the merges so far. */
uint32_t target_resolve_id(const struct target *target, uint32_t id);

/* NULL if the setting was not given. */
const char *target_setting(const struct target *target, const char *name);

/* A group's `pid` is that of its first process, which may have exited. */
bool target_is_group(const struct target *target);

/* The subscriber's own `size` bytes for this target. They start as zero, and are freed with it. */
void *target_subscriber_state(struct target *target, size_t size);

/* Calls ListPhases without waiting, in place of any earlier call. Returns a negative errno on
 * failure. */
int target_request_phases(struct target *target, sd_bus *bus, const char *daemon,
			  target_phases_handler *handler, void *userdata);
void target_cancel_request(struct target *target);
