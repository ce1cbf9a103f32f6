/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/function-glob.h"
#include "cli/phasectl/history/code.h"
#include "cli/phasectl/history/print.h"
#include "cli/phasectl/hooks/filter.h"

/* A phase with less of its program's time is rare. */
#define RARE_SHARE 0.05

struct listing {
	const struct options *options;
	struct history_request request;
	struct history_reader reader;
	unsigned int classes; /* a bit for each, or 0 for all */
	bool json;
	size_t count;		   /* of the visits that were chosen */
	struct phase_sum *sums;	   /* of those */
	struct phase_sum *all;	   /* by name alone, and of every visit */
	struct phase_sum *running; /* the phases that run --function; only their keys hold */
};

static void listing_release_at(struct listing *listing)
{
	sums_free_at(&listing->sums);
	sums_free_at(&listing->all);
	sums_free_at(&listing->running);
	history_reader_release_at(&listing->reader);
}

/* Any one of --rare, --new and --blocked is enough. */
static bool stands_out(const struct listing *listing, const struct past_visit *visit)
{
	const char *const *given = listing->options->values;

	if (!given[OPTION_RARE] && !given[OPTION_NEW] && !given[OPTION_BLOCKED])
		return true;
	return (given[OPTION_NEW] && visit->first) ||
	       (given[OPTION_BLOCKED] && visit->class == PHD_CLASS_BLOCKED) ||
	       (given[OPTION_RARE] && visit->phase != PHD_PHASE_IDLE &&
		history_share_of(&listing->reader, visit) < RARE_SHARE);
}

static void set_name_key(struct sum_key *key, const struct past_visit *visit)
{
	memset(key, 0, sizeof(*key));
	stpcpy(key->name, *visit->target->rule ? visit->target->rule : visit->target->name);
}

/* Phase 0 is idle in every set. */
static void set_phase_key(struct sum_key *key, const struct past_visit *visit)
{
	set_name_key(key, visit);
	key->phase = visit->phase;
	if (visit->phase != PHD_PHASE_IDLE)
		snprintf(key->phase_set, sizeof(key->phase_set), "%s", visit->phase_set);
}

static void add_to_phase(void *sums, const struct past_visit *visit)
{
	struct sum_key key;

	set_phase_key(&key, visit);
	sums_add(sums, &key, visit);
}

static bool runs_function(struct history_reader *reader, const struct phase_sum *sum,
			  const char *glob)
{
	PHD_AUTO(free) char *function = NULL;
	struct phd_stack_set stacks;

	if (!sum->code)
		return false;

	past_code_stacks(sum->target,
			 past_target_stacks(sum->target, sum->key.phase_set, sum->key.phase),
			 &stacks);
	function = function_glob_choose(glob, sum->code, &stacks,
					past_code_symbolizer(reader, sum->target), NULL);
	return function;
}

/* A phase is judged by all of its visits in the span, since a short one has too few samples. */
static int find_running(struct listing *listing, const struct client *client, const char *glob)
{
	PHD_AUTO(history_reader_release) struct history_reader reader = { 0 };
	PHD_AUTO(sums_free) struct phase_sum *phases = NULL;
	int status = history_read(&reader, client, &listing->request, add_to_phase, &phases);

	for (const struct phase_sum *sum = phases; sum && !status; sum = sum->hh.next)
		if (runs_function(&reader, sum, glob))
			sums_add(&listing->running, &sum->key, &(struct past_visit){ 0 });
	return status;
}

static bool is_chosen(const struct listing *listing, const struct past_visit *visit)
{
	const struct phase_sum *running;
	struct sum_key key;

	set_phase_key(&key, visit);
	HASH_FIND(hh, listing->running, &key, sizeof(key), running);
	return (running || !listing->options->values[OPTION_FUNCTION]) &&
	       (!listing->classes || listing->classes & 1U << visit->class) &&
	       stands_out(listing, visit);
}

static void add_to_sums(struct listing *listing, const struct past_visit *visit, bool chosen)
{
	struct past_visit part = history_clip(&listing->request, visit), bare = part;
	struct sum_key key;

	set_name_key(&key, visit);
	bare.code_count = 0;
	sums_add(&listing->all, &key, &bare);
	if (chosen)
		add_to_phase(&listing->sums, &part);
}

static void on_visit(void *userdata, const struct past_visit *visit)
{
	PHD_AUTO(phase_names_free) struct phase_names *names = NULL;
	struct listing *listing = userdata;
	struct phd_reservoir code = { 0 };
	bool chosen = is_chosen(listing, visit);

	listing->count += chosen;

	if (listing->options->values[OPTION_SUM]) {
		add_to_sums(listing, visit, chosen);
	} else if (chosen) {
		if (listing->count == 1 && !listing->json)
			print_visit_heading();
		past_code_add(&code, visit, 1);
		names = past_code_name(&listing->reader,
				       (struct past_phase){ visit->target, visit->phase_set,
							    visit->phase,
							    visit->processes.items[0].name },
				       &code, phase_samples_rank_by_share);
		print_visit(visit, names_of_phase(names, 0), listing->json);
	}
}

static int by_name_and_time(const struct phase_sum *a, const struct phase_sum *b)
{
	return strcmp(a->key.name, b->key.name) ?: PHD_COMPARE(b->length_usec, a->length_usec);
}

static double share_of(const struct listing *listing, const struct phase_sum *sum)
{
	const struct phase_sum *all;
	struct sum_key key;

	memset(&key, 0, sizeof(key));
	memcpy(key.name, sum->key.name, sizeof(key.name));
	HASH_FIND(hh, listing->all, &key, sizeof(key), all);
	return all && all->length_usec ? (double)sum->length_usec / (double)all->length_usec : 0;
}

static void print_sums(struct listing *listing)
{
	HASH_SORT(listing->sums, by_name_and_time);
	if (listing->sums && !listing->json)
		print_sum_heading();
	for (const struct phase_sum *sum = listing->sums; sum; sum = sum->hh.next) {
		PHD_AUTO(phase_names_free)
		struct phase_names *names = past_code_name(&listing->reader, sum_phase(sum),
							   sum->code, phase_samples_rank_by_share);

		print_sum(sum, share_of(listing, sum), names_of_phase(names, 0), listing->json);
	}
}

static int show_history(const struct options *options)
{
	PHD_AUTO(client_close) struct client client = { 0 };
	PHD_AUTO(listing_release)
	struct listing listing = { options, .json = options->values[OPTION_JSON] };
	int status = history_request_parse(options, &listing.request)
			     ?: filter_parse_classes(options, &listing.classes);

	phd_kernel_preload(&listing.reader.names.elf_cache.kernel);
	listing.request.totals = options->values[OPTION_RARE];
	status = status ?: client_open(&client, options);
	if (!status && options->values[OPTION_FUNCTION])
		status = find_running(&listing, &client, options->values[OPTION_FUNCTION]);
	status = status
			 ?: history_read(&listing.reader, &client, &listing.request, on_visit,
					 &listing);
	if (status)
		return status;

	print_sums(&listing);
	if (!listing.count)
		say("%s", history_explain_nothing(&listing.request));
	return 0;
}

const struct verb verb_history = {
	.name = "history",
	.arguments = "[NAME|PID]",
	.summary = "List past visits to phases, with their times and functions",
	.options = TAKES(USER) | TAKES(JSON) | HISTORY_OPTIONS | TAKES(SUM) | TAKES(RARE) |
		   TAKES(NEW) | TAKES(BLOCKED) | TAKES(CLASS) | TAKES(FUNCTION),
	.most_arguments = 1,
	.run = show_history,
};
