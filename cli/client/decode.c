/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/client/decode.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/common/message.h"
#include "cli/common/strings.h"

union basic {
	const char *text;
	int flag;
	uint32_t small;
	uint64_t large;
	double real;
};

static struct json_object *basic_json(sd_bus_message *message, char type)
{
	union basic value;

	if (sd_bus_message_read_basic(message, type, &value) <= 0)
		return NULL;

	switch (type) {
	case 'b':
		return need(json_object_new_boolean(value.flag));
	case 'u':
		return need(json_object_new_uint64(value.small));
	case 't':
		return need(json_object_new_uint64(value.large));
	case 'x':
		return need(json_object_new_int64((int64_t)value.large));
	case 'd':
		return json_real(value.real);
	case 's':
	case 'o':
		return need(json_object_new_string(value.text));
	default:
		return NULL;
	}
}

struct json_object *decode_json(sd_bus_message *message)
{
	struct json_object *value;
	const char *contents, *key;
	char type;

	if (sd_bus_message_peek_type(message, &type, &contents) <= 0)
		return NULL;
	if (!contents)
		return basic_json(message, type);

	sd_bus_message_enter_container(message, type, contents);
	if (type == 'v') {
		value = decode_json(message);
	} else if (strncmp(contents, "{s", 2) == 0) {
		value = json_new_object();
		while (sd_bus_message_enter_container(message, 'e', NULL) > 0 &&
		       sd_bus_message_read(message, "s", &key) > 0) {
			json_set(value, key, decode_json(message));
			sd_bus_message_exit_container(message);
		}
	} else {
		value = json_new_array();
		while (sd_bus_message_at_end(message, false) == 0)
			json_append(value, decode_json(message));
	}
	sd_bus_message_exit_container(message);
	return value;
}

bool class_parse(const char *name, enum phd_class *ret)
{
	*ret = PHD_CLASS_UNKNOWN;
	for (unsigned int i = 0; i < PHD_CLASS_COUNT; i++)
		if (strcmp(name, phd_class_name(i)) == 0)
			*ret = i;
	return strcmp(name, phd_class_name(*ret)) == 0;
}

static const char *const signatures[] = {
	[FIELD_FLAG] = "b",	    [FIELD_ID] = "u",	       [FIELD_NUMBER] = "t",
	[FIELD_TIME] = "t",	    [FIELD_OFFSET] = "x",      [FIELD_REAL] = "d",
	[FIELD_TEXT] = "s",	    [FIELD_CLASS] = "s",       [FIELD_STRINGS] = "as",
	[FIELD_SETTINGS] = "a{ss}", [FIELD_RATES] = "a{sd}",   [FIELD_CPUS] = "au",
	[FIELD_DETECTORS] = "as",   [FIELD_DETAILS] = "a{sv}", [FIELD_SHARES] = "aa{sv}",
	[FIELD_NAME] = "s",	    [FIELD_IDS] = "au",	       [FIELD_ALIASES] = "a{uu}",
	[FIELD_SET_NAME] = "s",
};

static void read_basic(sd_bus_message *message, enum field_type type, void *member)
{
	union basic value;

	if (sd_bus_message_read_basic(message, *signatures[type], &value) <= 0)
		return;

	if (type == FIELD_FLAG)
		*(bool *)member = value.flag;
	else if (type == FIELD_ID)
		*(uint32_t *)member = value.small;
	else if (type == FIELD_REAL)
		*(double *)member = value.real;
	else if (type == FIELD_TEXT)
		*(const char **)member = value.text;
	else if (type == FIELD_NAME)
		phd_text_escape(member, PHD_NAME_MAX, value.text);
	else if (type == FIELD_SET_NAME)
		phd_text_escape(member, PHD_SET_NAME_SIZE, value.text);
	else if (type == FIELD_CLASS)
		class_parse(value.text, member);
	else
		*(uint64_t *)member = value.large * (type == FIELD_NUMBER ? 1 : PHD_USEC);
}

static void add_rate(struct phd_rates *rates, const char *name, double value)
{
	if (rates->count == PHD_LENGTH(rates->items) || !isfinite(value))
		return;
	snprintf(rates->items[rates->count].name, sizeof(rates->items->name), "%s", name);
	rates->items[rates->count++].value = value;
}

/* What a member has no room for is dropped. */
static void read_array(sd_bus_message *message, enum field_type type, void *member)
{
	const char *item = signatures[type] + 1;
	union basic first, second;

	sd_bus_message_enter_container(message, 'a', item);
	for (size_t i = 0; sd_bus_message_read(message, item, &first, &second) > 0; i++) {
		if (type == FIELD_STRINGS)
			strings_add(member, "%s", first.text);
		else if (type == FIELD_SETTINGS)
			strings_add(member, "%s=%s", first.text, second.text);
		else if (type == FIELD_RATES)
			add_rate(member, first.text, second.real);
		else if (type == FIELD_IDS)
			need_ok(PHD_LIST_APPEND((struct ids *)member, first.small));
		else if (type == FIELD_ALIASES)
			need_ok(PHD_LIST_APPEND((struct phase_aliases *)member,
						(struct phase_alias){ first.small, second.small }));
		else if (type == FIELD_CPUS)
			CPU_SET(first.small, (cpu_set_t *)member);
		else if (i + 1 < PHD_LENGTH((struct phd_transition){ 0 }.detectors))
			((const char **)member)[i] = first.text;
	}
	sd_bus_message_exit_container(message);
}

void decode_rates(sd_bus_message *message, struct phd_rates *rates)
{
	read_array(message, FIELD_RATES, rates);
}

/* Each item is the inverse of phd_share_fields(). */
static void read_shares(sd_bus_message *message, struct phd_shares *shares)
{
	static const struct field fields[] = {
		{ "tid", FIELD_ID, offsetof(struct phd_share, tid) },
		{ "pid", FIELD_ID, offsetof(struct phd_share, pid) },
		{ "name", FIELD_NAME, offsetof(struct phd_share, name) },
		{ "share", FIELD_REAL, offsetof(struct phd_share, share) },
		{ 0 },
	};

	sd_bus_message_enter_container(message, 'a', "a{sv}");
	while (sd_bus_message_at_end(message, false) == 0) {
		struct phd_share share = { 0 };

		decode_fields(message, fields, &share, NULL);
		phd_shares_add(shares, &share);
	}
	sd_bus_message_exit_container(message);
}

/* Reads a variant, if it has the field's type. */
static void read_field(sd_bus_message *message, const struct field *field, char *out)
{
	void *member = out + field->offset;

	if (sd_bus_message_enter_container(message, 'v', signatures[field->type]) <= 0)
		return;

	if (field->type == FIELD_DETAILS)
		decode_details(message, member, NULL);
	else if (field->type == FIELD_SHARES)
		read_shares(message, member);
	else if (*signatures[field->type] == 'a')
		read_array(message, field->type, member);
	else
		read_basic(message, field->type, member);
	if (field->present)
		*(bool *)(out + field->present) = true;
	sd_bus_message_exit_container(message);
}

static void set_in_lower_case(struct json_object *object, const char *name,
			      struct json_object *value)
{
	size_t length = 0;
	char key[64];

	for (; *name && length + 2 < sizeof(key); name++) {
		if (isupper((unsigned char)*name) && length)
			key[length++] = '_';
		key[length++] = (char)tolower((unsigned char)*name);
	}
	key[length] = '\0';
	json_set(object, key, value);
}

static void read_dictionary(sd_bus_message *message, const struct field *table, void *out,
			    struct json_object *json, bool all)
{
	const char *key;

	if (sd_bus_message_enter_container(message, 'a', "{sv}") <= 0)
		return;

	while (sd_bus_message_enter_container(message, 'e', "sv") > 0 &&
	       sd_bus_message_read(message, "s", &key) > 0) {
		const struct field *field = table;

		while (field->key && strcmp(field->key, key) != 0)
			field++;
		if (field->key)
			read_field(message, field, out);

		sd_bus_message_rewind(message, false);
		sd_bus_message_skip(message, "s");
		if (json && (all || !field->key))
			set_in_lower_case(json, key, decode_json(message));
		else
			sd_bus_message_skip(message, "v");
		sd_bus_message_exit_container(message);
	}
	sd_bus_message_exit_container(message);
}

void decode_fields(sd_bus_message *message, const struct field *table, void *out,
		   struct json_object *unknown)
{
	read_dictionary(message, table, out, unknown, false);
}

void decode_properties(sd_bus_message *message, const struct field *table, void *out,
		       struct json_object *all)
{
	read_dictionary(message, table, out, all, true);
}

#define AT(member) offsetof(struct phd_transition, member)

/* The inverse of phd_transition_details() */
void decode_details(sd_bus_message *message, struct phd_transition *out,
		    struct json_object *unknown)
{
	static const struct field details[] = {
		{ "confidence", FIELD_REAL, AT(confidence) },
		{ "detectors", FIELD_DETECTORS, AT(detectors) },
		{ "wait", FIELD_TEXT, AT(wait) },
		{ "phase_set", FIELD_SET_NAME, AT(phase_set) },
		{ "first", FIELD_FLAG, AT(first) },
		{ "novel", FIELD_FLAG, AT(novel), AT(trained) },
		{ "last_length_usec", FIELD_TIME, AT(last_length_nsec) },
		{ "expected_length_usec", FIELD_TIME, AT(prediction.length_nsec) },
		{ "next", FIELD_ID, AT(prediction.next), AT(prediction.known) },
		{ "rates", FIELD_RATES, AT(rates) },
		{ "cpus", FIELD_CPUS, AT(cpus) },
		{ "processes", FIELD_SHARES, AT(processes) },
		{ "threads", FIELD_SHARES, AT(threads) },
		{ 0 },
	};

	decode_fields(message, details, out, unknown);
}
