/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/history/reader.h"

#include <math.h>
#include <sys/param.h>

#include "base/hash.h"
#include "base/text.h"
#include "cli/common/timestamp.h"
#include "proc/clock.h"
#include "proc/match.h"

enum {
	/* Each takes some kilobytes, and a build leaves thousands of targets. */
	SYMBOLIZERS_MAX = 1024
};

/* Of a phase, or under the id of the idle phase, of its whole set */
struct time_total {
	uint64_t key, length_usec;
	UT_hash_handle hh;
};

struct page {
	sd_bus_message *reply;
	PHD_LIST(struct past_visit) visits;
};

static int parse_time(const struct options *options, enum option_id id, int64_t now_usec,
		      int64_t *usec)
{
	if (!options->values[id] || timestamp_parse(options->values[id], now_usec, usec) == 0)
		return 0;
	return fail_usage("--%s cannot be '%s'; give a time such as 03:00, yesterday, -1h or "
			  "'2027-01-02 03:00'",
			  id == OPTION_SINCE ? "since" : "until", options->values[id]);
}

int history_request_parse(const struct options *options, struct history_request *ret)
{
	int64_t now_usec = (int64_t)(phd_clock_nsec(CLOCK_REALTIME) / PHD_USEC);
	const char *word = options->argument_count ? options->arguments[0] : NULL;
	int status;

	*ret = (struct history_request){ INT64_MIN, INT64_MAX, .code = true };
	status = parse_time(options, OPTION_SINCE, now_usec, &ret->since_usec)
			 ?: parse_time(options, OPTION_UNTIL, now_usec, &ret->until_usec);
	if (!status && ret->since_usec > ret->until_usec)
		return fail_usage(
			"--since is later than --until; a time without a date is today's");
	if (!status && word && *word && !word[strspn(word, "0123456789")])
		return options_parse_pid(word, &ret->pid);
	ret->name = word;
	return status;
}

const char *history_explain_nothing(const struct history_request *request)
{
	return request->since_usec > (int64_t)(phd_clock_nsec(CLOCK_REALTIME) / PHD_USEC)
		       ? "--since is in the future; a time without a date is today's"
		       : "the history has no such visits";
}

struct past_visit history_clip(const struct history_request *request,
			       const struct past_visit *visit)
{
	double whole_usec = (double)visit->end_usec - (double)visit->start_usec, share = 1;
	struct past_visit part = *visit;

	part.start_usec = MAX(visit->start_usec, request->since_usec);
	part.end_usec = MAX(MIN(visit->end_usec, request->until_usec), part.start_usec);
	if (whole_usec > 0)
		share = ((double)part.end_usec - (double)part.start_usec) / whole_usec;
	if (share < 1) {
		part.length_usec = (uint64_t)round(share * (double)visit->length_usec);
		part.visits = (uint64_t)fmax(round(share * (double)visit->visits), 1);
	}
	return part;
}

static void drop_symbolizer(struct history_reader *reader, struct past_target *target)
{
	reader->symbolizers -= target->symbolizer != NULL;
	phd_symbolizer_free_at(&target->symbolizer);
	target->symbolizer = NULL;
}

static void free_target(struct past_target *target)
{
	for (size_t i = 0; i < target->files.count; i++)
		free((char *)target->files.items[i].mapping.path);
	free(target->files.items);
	for (size_t i = 0; i < target->stacks.count; i++)
		free(target->stacks.items[i].places.items);
	free(target->stacks.items);
	phd_symbolizer_free_at(&target->symbolizer);
	free(target);
}

void history_reader_release_at(struct history_reader *reader)
{
	PHD_HASH_FREE(reader->targets, free_target);
	PHD_HASH_FREE(reader->totals, free);
	names_release(&reader->names);
}

static bool has_file(const struct past_target *target, uint16_t number)
{
	for (size_t i = 0; i < target->files.count; i++)
		if (target->files.items[i].number == number)
			return true;
	return false;
}

/* A living target may have more files than it had on the last page. */
static void read_files(struct history_reader *reader, sd_bus_message *reply,
		       struct past_target *target)
{
	sd_bus_message_enter_container(reply, 'a', NULL);
	while (sd_bus_message_enter_container(reply, 'r', NULL) > 0) {
		struct past_file file = { 0 };
		size_t path_size = 0, id_size = 0;
		const void *path = "", *id = "";

		sd_bus_message_read(reply, "q", &file.number);
		sd_bus_message_read_array(reply, 'y', &path, &path_size);
		sd_bus_message_read_array(reply, 'y', &id, &id_size);
		sd_bus_message_exit_container(reply);
		if (has_file(target, file.number))
			continue;

		file.mapping.path = need(strndup(path, path_size));
		file.mapping.build_id_size = MIN(id_size, PHD_BUILD_ID_MAX);
		memcpy(file.mapping.build_id, id, file.mapping.build_id_size);
		need_ok(PHD_LIST_APPEND(&target->files, file));
		drop_symbolizer(reader, target);
	}
	sd_bus_message_exit_container(reply);
}

const struct past_stacks *past_target_stacks(const struct past_target *target,
					     const char *phase_set, uint32_t phase)
{
	for (size_t i = 0; i < target->stacks.count; i++)
		if (target->stacks.items[i].phase == phase &&
		    strcmp(target->stacks.items[i].phase_set, phase_set) == 0)
			return &target->stacks.items[i];
	return NULL;
}

static void read_places(sd_bus_message *reply, struct past_stacks *stacks)
{
	const uint64_t *places;
	size_t size;

	sd_bus_message_enter_container(reply, 'a', NULL);
	while (sd_bus_message_read_array(reply, 't', (const void **)&places, &size) > 0) {
		uint64_t depth = MIN(size / sizeof(*places), PHD_STACK_DEPTH_MAX);

		need_ok(PHD_LIST_APPEND(&stacks->places, depth));
		for (size_t i = 0; i < depth; i++)
			need_ok(PHD_LIST_APPEND(&stacks->places, places[i]));
	}
	sd_bus_message_exit_container(reply);
}

static void read_stacks(struct history_reader *reader, sd_bus_message *reply,
			struct past_target *target)
{
	sd_bus_message_enter_container(reply, 'a', NULL);
	while (sd_bus_message_enter_container(reply, 'r', NULL) > 0) {
		struct past_stacks stacks = { 0 };
		const char *phase_set = "";

		sd_bus_message_read(reply, "su", &phase_set, &stacks.phase);
		snprintf(stacks.phase_set, sizeof(stacks.phase_set), "%s", phase_set);
		if (past_target_stacks(target, stacks.phase_set, stacks.phase)) {
			sd_bus_message_skip(reply, "aat");
		} else {
			read_places(reply, &stacks);
			need_ok(PHD_LIST_APPEND(&target->stacks, stacks));
			drop_symbolizer(reader, target);
		}
		sd_bus_message_exit_container(reply);
	}
	sd_bus_message_exit_container(reply);
}

static struct past_target *read_target(struct history_reader *reader, sd_bus_message *reply)
{
#define AT(member) offsetof(struct past_target, member)
	static const struct field fields[] = {
		{ "id", FIELD_NUMBER, AT(id) },
		{ "pid", FIELD_ID, AT(pid) },
		{ "name", FIELD_NAME, AT(name) },
		{ "rule", FIELD_NAME, AT(rule) },
		{ "path", FIELD_NAME, AT(path) },
		{ "process_start_usec", FIELD_NUMBER, AT(process_start_usec) },
		{ 0 },
	};
	struct past_target read = { 0 }, *target;

	decode_fields(reply, fields, &read, NULL);
	HASH_FIND(hh, reader->targets, &read.id, sizeof(read.id), target);
	if (!target) {
		target = need(malloc(sizeof(*target)));
		*target = read;
		HASH_ADD(hh, reader->targets, id, sizeof(target->id), target);
		need(target->hh.tbl);
	}
	read_files(reader, reply, target);
	read_stacks(reader, reply, target);
	return target;
}

static void read_processes(sd_bus_message *reply, struct phd_shares *processes)
{
	struct phd_share share = { 0 };
	const char *name;

	sd_bus_message_enter_container(reply, 'a', NULL);
	while (sd_bus_message_read(reply, "(usd)", &share.pid, &name, &share.share) > 0) {
		phd_text_escape(share.name, sizeof(share.name), name);
		phd_shares_add(processes, &share);
	}
	sd_bus_message_exit_container(reply);
}

static void read_visits(struct page *page, struct past_target *target)
{
	sd_bus_message *reply = page->reply;

	sd_bus_message_enter_container(reply, 'a', NULL);
	while (sd_bus_message_enter_container(reply, 'r', NULL) > 0) {
		struct past_visit visit = { target };
		const char *class;
		int first, ongoing;

		sd_bus_message_read(reply, "xxttsussbb", &visit.start_usec, &visit.end_usec,
				    &visit.length_usec, &visit.visits, &visit.phase_set,
				    &visit.phase, &class, &visit.wait, &first, &ongoing);
		class_parse(class, &visit.class);
		visit.first = first;
		visit.ongoing = ongoing;
		decode_rates(reply, &visit.rates);
		read_processes(reply, &visit.processes);
		sd_bus_message_read_array(reply, 't', (const void **)&visit.code,
					  &visit.code_count);
		visit.code_count /= sizeof(*visit.code);
		sd_bus_message_exit_container(reply);
		need_ok(PHD_LIST_APPEND(&page->visits, visit));
	}
	sd_bus_message_exit_container(reply);
}

static uint64_t total_key(const char *phase_set, uint32_t phase)
{
	return phd_hash_bytes(phase_set, strlen(phase_set)) + phase;
}

static struct time_total *find_total(const struct history_reader *reader, uint64_t key)
{
	struct time_total *total;

	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it hashes bytes */
	HASH_FIND(hh, reader->totals, &key, sizeof(key), total);
	return total;
}

static void add_total(struct history_reader *reader, uint64_t key, uint64_t length_usec)
{
	struct time_total *total = find_total(reader, key);

	if (!total) {
		total = need(calloc(1, sizeof(*total)));
		total->key = key;
		HASH_ADD(hh, reader->totals, key, sizeof(key), total);
		need(total->hh.tbl);
	}
	total->length_usec += length_usec;
}

static void read_totals(struct history_reader *reader, sd_bus_message *reply)
{
	uint64_t visits, length_usec;
	const char *phase_set;
	uint32_t phase;

	sd_bus_message_enter_container(reply, 'a', NULL);
	while (sd_bus_message_read(reply, "(sutt)", &phase_set, &phase, &visits, &length_usec) >
	       0) {
		add_total(reader, total_key(phase_set, phase), length_usec);
		add_total(reader, total_key(phase_set, PHD_PHASE_IDLE), length_usec);
	}
	sd_bus_message_exit_container(reply);
}

double history_share_of(const struct history_reader *reader, const struct past_visit *visit)
{
	const struct time_total *own =
		find_total(reader, total_key(visit->phase_set, visit->phase));
	const struct time_total *all =
		find_total(reader, total_key(visit->phase_set, PHD_PHASE_IDLE));

	return own && all && all->length_usec ? (double)own->length_usec / (double)all->length_usec
					      : 0;
}

static int by_start(const void *left, const void *right)
{
	const struct past_visit *a = left, *b = right;

	return PHD_COMPARE(a->start_usec, b->start_usec)
		       ?: PHD_COMPARE(a->target->id, b->target->id);
}

const char *history_read_page(struct history_reader *reader, sd_bus_message *reply,
			      past_visit_handler *handler, void *userdata)
{
	struct page page = { reply };
	const char *cursor = "";

	if (!sd_bus_message_has_signature(reply, "a(" PHD_BUS_HISTORY_ENTRY ")a(sutt)s"))
		return NULL;

	sd_bus_message_enter_container(reply, 'a', NULL);
	while (sd_bus_message_enter_container(reply, 'r', NULL) > 0) {
		read_visits(&page, read_target(reader, reply));
		sd_bus_message_exit_container(reply);
	}
	sd_bus_message_exit_container(reply);
	read_totals(reader, reply);
	sd_bus_message_read(reply, "s", &cursor);

	PHD_LIST_SORT(&page.visits, by_start);
	for (size_t i = 0; i < page.visits.count; i++)
		handler(userdata, &page.visits.items[i]);
	free(page.visits.items);

	if (reader->symbolizers > SYMBOLIZERS_MAX)
		for (struct past_target *each = reader->targets; each; each = each->hh.next)
			drop_symbolizer(reader, each);
	return cursor;
}

int history_call_new(sd_bus *bus, const char *daemon, const struct history_request *request,
		     const char *cursor, sd_bus_message **ret)
{
	char name[PHD_PATTERN_MAX];
	int r = sd_bus_message_new_method_call(bus, ret, daemon, PHD_BUS_ROOT, PHD_BUS_MANAGER,
					       "ListHistory");

	return r < 0 ? r
		     : sd_bus_message_append(
			       *ret, "a{sv}", request->name ? 7 : 6, "since_usec", "x",
			       request->since_usec, "until_usec", "x", request->until_usec, "pid",
			       "u", request->pid, "code", "b", request->code, "totals", "b",
			       request->totals && !*cursor, "cursor", "s", cursor, "name", "s",
			       phd_text_escape(name, sizeof(name), request->name ?: ""));
}

int history_read(struct history_reader *reader, const struct client *client,
		 const struct history_request *request, past_visit_handler *handler, void *userdata)
{
	char cursor[128] = "";

	do {
		PHD_AUTO(sd_bus_message_unref) sd_bus_message *call = NULL;
		PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
		int r = history_call_new(client->bus, PHD_BUS_NAME, request, cursor, &call);
		int status = client_call(client, call, r, &reply);
		const char *next;

		if (status)
			return status;
		next = history_read_page(reader, reply, handler, userdata);
		if (!next)
			return fail("the answer to ListHistory cannot be read");
		snprintf(cursor, sizeof(cursor), "%s", next);
	} while (*cursor);
	return 0;
}
