/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decodes the daemon's dictionaries into structures, by a table with a row for each key.
 * Texts point into the message, except in a struct strings. */
#pragma once

#include <systemd/sd-bus.h>

#include "cli/common/json.h"

struct ids {
	uint32_t *items;
	size_t count;
};

/* An id, and the one that its work has now */
struct phase_aliases {
	struct phase_alias {
		uint32_t id, current;
	} * items;
	size_t count;
};

/* What a member of the structure is */
enum field_type {
	FIELD_FLAG,	 /* bool */
	FIELD_ID,	 /* uint32_t */
	FIELD_NUMBER,	 /* uint64_t */
	FIELD_TIME,	 /* uint64_t nanoseconds, from microseconds */
	FIELD_OFFSET,	 /* the same as an int64_t */
	FIELD_REAL,	 /* double */
	FIELD_TEXT,	 /* const char * */
	FIELD_NAME,	 /* char[PHD_NAME_MAX] */
	FIELD_CLASS,	 /* enum phd_class */
	FIELD_STRINGS,	 /* struct strings */
	FIELD_SETTINGS,	 /* struct strings, each NAME=VALUE */
	FIELD_RATES,	 /* struct phd_rates */
	FIELD_IDS,	 /* struct ids */
	FIELD_ALIASES,	 /* struct phase_aliases */
	FIELD_SET_NAME,	 /* char[PHD_SET_NAME_SIZE] */
	FIELD_CPUS,	 /* cpu_set_t */
	FIELD_SHARES,	 /* struct phd_shares */
	FIELD_DETECTORS, /* those of a struct phd_transition */
	FIELD_DETAILS,	 /* struct phd_transition */
};

/* A table ends with a row that has no key. */
struct field {
	const char *key;
	enum field_type type;
	size_t offset;
	size_t present; /* unless 0, the offset of a bool that is set if the key is there */
};

/* Reads an a{sv}. A key that is absent, or has another type, leaves its member alone. Keys that the
 * table lacks go to `unknown`, unless that is NULL. */
void decode_fields(sd_bus_message *message, const struct field *table, void *out,
		   struct json_object *unknown);

/* The same for a transition's details. */
void decode_details(sd_bus_message *message, struct phd_transition *out,
		    struct json_object *unknown);

/* As decode_fields(), but every key goes to `all`, with OnsetUsec written as onset_usec. */
void decode_properties(sd_bus_message *message, const struct field *table, void *out,
		       struct json_object *all);

/* Reads an a{sd}. */
void decode_rates(sd_bus_message *message, struct phd_rates *rates);

/* The next value in the message, for output as it is; or NULL. */
struct json_object *decode_json(sd_bus_message *message);

/* Returns whether `name` is that of a class. If it is not, `ret` gets the class unknown. */
bool class_parse(const char *name, enum phd_class *ret);
