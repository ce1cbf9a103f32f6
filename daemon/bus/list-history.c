/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ListHistory. The answer comes from another thread, so the call is kept until then. */
#include <endian.h>
#include <inttypes.h>
#include <malloc.h>
#include <sys/param.h>
#include <utlist.h>

#include "daemon/bus/access.h"
#include "daemon/bus/interfaces.h"
#include "daemon/bus/values.h"

enum {
	/* Of one caller's calls that wait for their answers */
	CALLS_MAX = 16,
	KEYS_MAX = 32,
	CODE_MAX = 256,
};

/* Leaves room for the sums that a query makes with times. */
#define TIME_MAX_USEC (INT64_MAX / 2)

struct history_call {
	struct history_query query; /* must be first */
	struct service *service;
	sd_bus_message *message;
	uid_t caller;
	bool root;
	struct history_call *prev, *next;
};

/* The file may have been damaged, so nothing is trusted to be printable or a number. */
static int append_rates(sd_bus_message *reply, char *lines)
{
	int r = sd_bus_message_open_container(reply, 'a', "{sd}");
	char name[sizeof((struct phd_rate){ "" }.name)];

	for (char *line; r >= 0 && (line = strsep(&lines, "\n"));) {
		double value = strtod(line, &line);

		if (*line == ' ')
			r = sd_bus_message_append(reply, "{sd}",
						  phd_text_escape(name, sizeof(name), line + 1),
						  value);
	}
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int append_processes(sd_bus_message *reply, char *lines)
{
	int r = sd_bus_message_open_container(reply, 'a', "(usd)");
	char name[PHD_NAME_MAX];

	for (char *line; r >= 0 && (line = strsep(&lines, "\n"));) {
		uint32_t pid = strtoul(line, &line, 10);
		double share = strtod(line, &line);

		if (*line == ' ')
			r = sd_bus_message_append(reply, "(usd)", pid,
						  phd_text_escape(name, sizeof(name), line + 1),
						  share);
	}
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

/* The kernel's addresses are for root, and mean nothing after a reboot. */
static int append_code(sd_bus_message *reply, const struct history_visit *visit, bool readable,
		       bool with_kernel)
{
	uint64_t places[CODE_MAX];
	size_t count = 0;

	for (; readable && count < visit->code_count && count < CODE_MAX; count++) {
		places[count] = le64toh(visit->code[count]);
		if (places[count] >> PHD_BUS_OFFSET_BITS == PHD_BUS_FILE_KERNEL && !with_kernel)
			places[count] = (uint64_t)PHD_BUS_FILE_KERNEL << PHD_BUS_OFFSET_BITS;
	}
	return sd_bus_message_append_array(reply, 't', places, count * sizeof(*places));
}

static int append_visits(sd_bus_message *reply, const struct history_entry *entry, bool readable,
			 bool with_kernel)
{
	int r = sd_bus_message_open_container(reply, 'a', "(" PHD_BUS_VISIT ")");

	for (size_t i = 0; i < entry->visits.count && r >= 0; i++) {
		const struct history_visit *visit = &entry->visits.items[i];

		r = sd_bus_message_open_container(reply, 'r', PHD_BUS_VISIT);
		r = r < 0 ? r
			  : sd_bus_message_append(reply, "xxttsussbb", visit->start_usec,
						  visit->end_usec, visit->length_usec,
						  visit->visits, visit->phase_set, visit->phase,
						  visit->class, visit->wait, visit->first,
						  visit->ongoing);
		r = r < 0 ? r : append_rates(reply, visit->rates);
		r = r < 0 ? r : append_processes(reply, visit->processes);
		r = r < 0 ? r : append_code(reply, visit, readable, with_kernel);
		r = r < 0 ? r : sd_bus_message_close_container(reply);
	}
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int append_files(sd_bus_message *reply, const struct history_entry *entry, bool readable)
{
	int r = sd_bus_message_open_container(reply, 'a', "(qayay)");

	for (size_t i = 0; readable && i < entry->files.count && r >= 0; i++) {
		const struct history_file *file = &entry->files.items[i];

		r = sd_bus_message_open_container(reply, 'r', "qayay");
		r = r < 0 ? r : sd_bus_message_append(reply, "q", file->number);
		r = r < 0 ? r
			  : sd_bus_message_append_array(reply, 'y', file->path, strlen(file->path));
		r = r < 0 ? r
			  : sd_bus_message_append_array(reply, 'y', file->build_id,
							file->build_id_size);
		r = r < 0 ? r : sd_bus_message_close_container(reply);
	}
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int append_frames(sd_bus_message *reply, const struct history_stacks *stacks)
{
	int r = sd_bus_message_open_container(reply, 'a', "at");
	uint64_t places[PHD_STACK_DEPTH_MAX];
	size_t depth = 0;

	for (size_t i = 0; i < stacks->count && r >= 0; i++) {
		if (stacks->frames[i] == HISTORY_STACK_END) {
			r = sd_bus_message_append_array(reply, 't', places,
							depth * sizeof(*places));
			depth = 0;
		} else if (depth < PHD_STACK_DEPTH_MAX) {
			places[depth++] = le64toh(stacks->frames[i]);
		}
	}
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int append_stacks(sd_bus_message *reply, const struct history_entry *entry, bool readable)
{
	int r = sd_bus_message_open_container(reply, 'a', "(suaat)");

	for (size_t i = 0; readable && i < entry->stacks.count && r >= 0; i++) {
		const struct history_stacks *stacks = &entry->stacks.items[i];

		if (!stacks->count)
			continue;
		r = sd_bus_message_open_container(reply, 'r', "suaat");
		r = r < 0 ? r
			  : sd_bus_message_append(reply, "su", stacks->phase_set, stacks->phase);
		r = r < 0 ? r : append_frames(reply, stacks);
		r = r < 0 ? r : sd_bus_message_close_container(reply);
	}
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int append_entry(sd_bus_message *reply, const struct history_call *call,
			const struct history_entry *entry)
{
	const struct history_target *target = &entry->target;
	const struct history *history = call->service->history;
	bool readable = call->caller == PHD_ANYONE || call->caller == target->reader;
	bool this_boot = sd_id128_equal(target->boot, history->boot);
	int r = sd_bus_message_open_container(reply, 'r', PHD_BUS_HISTORY_ENTRY);

	r = r < 0 ? r
		  : sd_bus_message_append(
			    reply, "a{sv}", 6, "id", "t", target->key, "pid", "u", target->pid,
			    "name", "s", target->name, "rule", "s", target->rule,
			    "process_start_usec", "t", this_boot ? target->process_start_usec : 0,
			    "path", "s",
			    target->run == history->run ? BUS_TARGET_PATH(target->serial) : "");
	r = r < 0 ? r : append_files(reply, entry, readable);
	r = r < 0 ? r : append_stacks(reply, entry, readable);
	r = r < 0 ? r : append_visits(reply, entry, readable, call->root && this_boot);
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int append_totals(sd_bus_message *reply, const struct history_query *query)
{
	int r = sd_bus_message_open_container(reply, 'a', "(sutt)");

	for (size_t i = 0; i < query->totals.count && r >= 0; i++) {
		const struct history_total *total = &query->totals.items[i];

		r = sd_bus_message_append(reply, "(sutt)", total->phase_set, total->phase,
					  total->visits, total->length_usec);
	}
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int send_answer(const struct history_call *call)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	const struct history_query *query = &call->query;
	int r = sd_bus_message_new_method_return(call->message, &reply);
	char cursor[48] = "";

	if (query->more)
		snprintf(cursor, sizeof(cursor), "%" PRId64 " %" PRId64, query->after.start_usec,
			 query->after.target);

	r = r < 0 ? r : sd_bus_message_open_container(reply, 'a', "(" PHD_BUS_HISTORY_ENTRY ")");
	for (const struct history_entry *entry = query->entries; entry; entry = entry->next)
		r = r < 0 ? r : append_entry(reply, call, entry);
	r = r < 0 ? r : sd_bus_message_close_container(reply);
	r = r < 0 ? r : append_totals(reply, query);
	r = r < 0 ? r : sd_bus_message_append(reply, "s", cursor);
	return r < 0 ? r : sd_bus_send(NULL, reply, NULL);
}

static void on_answer(struct history_query *query)
{
	PHD_AUTO(sd_bus_error_free) sd_bus_error failure = SD_BUS_ERROR_NULL;
	PHD_AUTO(free) struct history_call *call = (struct history_call *)query;
	int r = query->code ?: send_answer(call);

	if (r < 0 && !query->code)
		phd_error_format(&query->error, r, "cannot send the history: %m");
	if (r < 0) {
		bus_refuse(&failure, -ENOSPC, &query->error);
		sd_bus_reply_method_error(call->message, &failure);
	}

	DL_DELETE(call->service->history_calls, call);
	history_entries_free(query->entries);
	free(query->totals.items);
	sd_bus_message_unref(call->message);

	/* An answer takes more memory than all the rest of the history. */
	if (!query->more)
		malloc_trim(0);
}

static bool read_cursor(sd_bus_message *message, struct history_cursor *ret)
{
	const char *text;
	char *end;

	if (sd_bus_message_read(message, "v", "s", &text) <= 0)
		return false;
	if (!*text)
		return true;
	ret->start_usec = strtoll(text, &end, 10);
	ret->target = strtoll(end, &end, 10);
	return !*end && ret->target > 0;
}

static bool read_time(sd_bus_message *message, int64_t *ret)
{
	if (sd_bus_message_read(message, "v", "x", ret) <= 0)
		return false;
	*ret = MIN(MAX(*ret, -TIME_MAX_USEC), TIME_MAX_USEC);
	return true;
}

static bool read_flag(sd_bus_message *message, bool *ret)
{
	int flag;

	if (sd_bus_message_read(message, "v", "b", &flag) <= 0)
		return false;
	*ret = flag;
	return true;
}

static bool read_key(sd_bus_message *message, const char *key, struct history_query *query)
{
	if (strcmp(key, "since_usec") == 0)
		return read_time(message, &query->since_usec);
	if (strcmp(key, "until_usec") == 0)
		return read_time(message, &query->until_usec);
	if (strcmp(key, "name") == 0)
		return sd_bus_message_read(message, "v", "s", &query->name) > 0 &&
		       strlen(query->name) < PHD_PATTERN_MAX;
	if (strcmp(key, "pid") == 0)
		return sd_bus_message_read(message, "v", "u", &query->pid) > 0;
	if (strcmp(key, "code") == 0)
		return read_flag(message, &query->with_code);
	if (strcmp(key, "totals") == 0)
		return read_flag(message, &query->with_totals);
	return strcmp(key, "cursor") == 0 && read_cursor(message, &query->after);
}

static int read_query(sd_bus_message *message, struct history_query *query, struct phd_error *error)
{
	*query = (struct history_query){
		-TIME_MAX_USEC, TIME_MAX_USEC, { INT64_MIN }, .with_code = true, .done = on_answer
	};

	sd_bus_message_enter_container(message, 'a', "{sv}");
	for (int count = 0; sd_bus_message_enter_container(message, 'e', "sv") > 0; count++) {
		const char *key = "";

		sd_bus_message_read(message, "s", &key);
		if (count == KEYS_MAX || !read_key(message, key, query))
			return phd_error_set(error, -EINVAL,
					     "key '%.64s' is unknown or has a wrong value; see "
					     "io.phased1(5)",
					     key);
		sd_bus_message_exit_container(message);
	}
	return 0;
}

static int check_room(const struct history_call *call, struct phd_error *error)
{
	unsigned int count = 0;

	for (const struct history_call *each = call->service->history_calls; each;
	     each = each->next)
		count += each->caller == call->caller;
	return count < CALLS_MAX
		       ? 0
		       : phd_error_set(error, -EDQUOT,
				       "%d calls for history are waiting already; try again",
				       CALLS_MAX);
}

int bus_list_history(sd_bus_message *message, void *userdata, sd_bus_error *failure)
{
	PHD_AUTO(free) struct history_call *call = calloc(1, sizeof(*call));
	struct service *service = userdata;
	bool user_mode = service->manager->user_mode;
	struct phd_error error;
	int r;

	if (!call)
		return -ENOMEM;

	call->service = service;
	r = access_identify(message, user_mode, &call->caller, &error)
		    ?: check_room(call, &error)
		    ?: read_query(message, &call->query, &error);
	r = r ?: history_ask(service->history, &call->query, &error);
	if (r < 0)
		return bus_refuse(failure, r, &error);

	call->root = access_may_see_kernel(call->caller, user_mode);
	call->message = sd_bus_message_ref(message);
	DL_APPEND(service->history_calls, call);
	PHD_TAKE(call);
	return 1;
}
