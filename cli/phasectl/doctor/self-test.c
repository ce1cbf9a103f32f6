/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `doctor --self-test`: what each back end says of the known loops, beside the truth. */
#include <math.h>

#include "base/units.h"
#include "cli/common/message.h"
#include "cli/events/event.h"
#include "cli/phasectl/doctor/doctor.h"
#include "cli/phasectl/doctor/sample-loops.h"
#include "perf/sampler.h"

/* How far memory_share may be from the truth */
#define SHARE_TOLERANCE 0.15

enum section {
	TRUTH,
	MEMORY_SHARE,
	RATES,
	PER_STEP,
	SECTION_COUNT
};

static const struct {
	const char *key, *heading;
} sections[] = {
	[TRUTH] = { "truth", "truth" },
	[MEMORY_SHARE] = { "memory_share", "memory_share from" },
	[RATES] = { "rates", "rate" },
	[PER_STEP] = { "per_step", "count in a step" },
};

struct finding {
	uint64_t samples;
	enum phd_class class;
	bool agrees;
	struct phd_rates values[SECTION_COUNT];
};

static void add_value(struct phd_rates *values, const char *name, double value)
{
	struct phd_rate *item = &values->items[values->count];

	if (!isfinite(value))
		return;

	snprintf(item->name, sizeof(item->name), "%s", name);
	item->value = value;
	values->count++;
}

static void add_truth(struct phd_rates *truth, const struct known_loop *loop,
		      const struct loop_timing *timing)
{
	double lost = loop_timing_lost_share(timing);

	add_value(truth, "step_nsec", loop_work_step_nsec(&timing->measured));
	add_value(truth, "baseline_step_nsec", loop_work_step_nsec(&timing->baseline));
	add_value(truth, "memory_share", loop->branch_misses > 0 ? 0 : lost);
	add_value(truth, "misprediction_share", loop->branch_misses > 0 ? lost : 0);
	add_value(truth, "dram_misses_per_step", loop->dram_misses);
	add_value(truth, "branch_misses_per_step", loop->branch_misses);
}

static struct finding find(const struct sampled_loops *sampled, size_t loop)
{
	const struct phd_layout *layout = &sampled->event_set.source.layout;
	const struct phd_totals *totals = &sampled->totals[loop];
	double step_nsec = loop_work_step_nsec(&sampled->timings[loop].measured);
	struct finding found = { (uint64_t)totals->samples };
	struct phd_rate_basis basis;

	phd_rate_basis_init(&basis, &sampled->event_set.source);
	add_truth(&found.values[TRUTH], &known_loops[loop], &sampled->timings[loop]);
	add_value(&found.values[MEMORY_SHARE], "counters",
		  phd_totals_counted_memory_share(totals, &basis));
	add_value(&found.values[MEMORY_SHARE], "registers",
		  phd_totals_estimated_memory_share(totals));
	phd_totals_rates(totals, &basis, sampled->timings[loop].measured.cpu_nsec,
			 &found.values[RATES]);
	for (unsigned int i = 0; i < layout->count; i++)
		add_value(&found.values[PER_STEP], layout->counters[i].name,
			  step_nsec * totals->counters[i].count / totals->counters[i].span_nsec);

	found.class = phd_class_of(totals, &basis, PHD_CLASS_UNKNOWN);
	found.agrees = found.class == known_loops[loop].class &&
		       fabs(phd_totals_memory_share(totals, &basis) -
			    rates_find(&found.values[TRUTH], "memory_share")) <= SHARE_TOLERANCE;
	return found;
}

static struct json_object *finding_json(const struct known_loop *loop, const struct finding *found)
{
	struct json_object *object = json_new_object();

	json_set_text(object, "name", loop->name);
	json_set_number(object, "samples", found->samples);
	json_set_text(object, "true_class", phd_class_name(loop->class));
	json_set_text(object, "class", phd_class_name(found->class));
	json_set_flag(object, "agrees", found->agrees);
	for (size_t i = 0; i < SECTION_COUNT; i++)
		json_set_fields(object,
				(struct phd_fields){ .count = 1,
						     .items = { { .name = sections[i].key,
								  .type = PHD_FIELD_RATES,
								  .rates = &found->values[i] } } });
	return object;
}

static struct json_object *memory_check_json(const struct phd_memory_check *check)
{
	struct json_object *object = json_new_object();

	json_set_real(object, "estimated", check->estimated);
	json_set_real(object, "timed", check->timed);
	if (check->failure)
		json_set_text(object, "failure", check->failure);
	return object;
}

static void add_value_row(struct libscols_table *table, const struct finding *findings,
			  enum section section, const char *name)
{
	char text[DURATION_TEXT_MAX];

	table_add_cell(table, "%s", sections[section].heading);
	table_add_cell(table, "%s", name);
	for (size_t i = 0; i < KNOWN_LOOP_COUNT; i++)
		table_add_cell(
			table, "%s",
			format_rate(name, rates_find(&findings[i].values[section], name), text));
}

/* A row for each value that any loop has */
static void add_section(struct libscols_table *table, const struct finding *findings,
			enum section section)
{
	struct phd_rates all = { 0 };

	for (size_t i = 0; i < KNOWN_LOOP_COUNT; i++)
		rates_add_missing(&all, &findings[i].values[section]);
	for (unsigned int i = 0; i < all.count; i++)
		add_value_row(table, findings, section, all.items[i].name);
}

static void print_findings(const struct finding *findings)
{
	struct libscols_table *table = table_new(stdout);

	table_add_column(table, "KIND", 0);
	table_add_column(table, "MEASURE", 0);
	for (size_t i = 0; i < KNOWN_LOOP_COUNT; i++)
		table_add_column(table, known_loops[i].name, SCOLS_FL_RIGHT);
	for (size_t section = 0; section < SECTION_COUNT; section++)
		add_section(table, findings, section);

	table_add_cell(table, "result");
	table_add_cell(table, "class");
	for (size_t i = 0; i < KNOWN_LOOP_COUNT; i++)
		table_add_cell(table, "%s", phd_class_name(findings[i].class));
	table_add_cell(table, "result");
	table_add_cell(table, "agrees with the truth");
	for (size_t i = 0; i < KNOWN_LOOP_COUNT; i++)
		table_add_cell(table, "%s", findings[i].agrees ? "yes" : "NO");
	table_finish(table);
}

/* Fills `json`, or prints if that is NULL. Returns whether all the loops agree with the truth. */
static bool report_backend(const char *backend, const struct sampled_loops *sampled,
			   struct json_object *json)
{
	PHD_AUTO(strings_release) struct strings notes = { 0 };
	struct finding findings[KNOWN_LOOP_COUNT];
	const char *events[PHD_COUNTERS_MAX + 2];
	bool agree = true;

	phd_event_set_event_names(&sampled->event_set, events);
	for (unsigned int i = 0; i < sampled->notes.count; i++)
		strings_add(&notes, "%s", sampled->notes.lines[i].message);
	for (size_t i = 0; i < KNOWN_LOOP_COUNT; i++) {
		findings[i] = find(sampled, i);
		agree &= findings[i].agrees;
	}

	if (json) {
		struct json_object *loops = json_new_array();

		for (size_t i = 0; i < KNOWN_LOOP_COUNT; i++)
			json_append(loops, finding_json(&known_loops[i], &findings[i]));
		json_set(json, "events", json_names(events));
		json_set(json, "notes", json_names(STRINGS(notes)));
		json_set(json, "memory_check", memory_check_json(&sampled->event_set.memory_check));
		json_set(json, "loops", loops);
	} else {
		PHD_AUTO(free) char *counted = strings_join(events);

		printf("The %s back end counts %s.\n", backend, counted);
		for (size_t i = 0; i < notes.count; i++)
			printf("Note: %s.\n", notes.items[i]);
		print_findings(findings);
	}
	return agree;
}

struct outcome {
	unsigned int working, agreeing; /* back ends */
	struct json_object *backends;	/* NULL for text */
};

static void test_backend(struct outcome *outcome, struct phd_settings settings, const char *backend)
{
	struct json_object *json = outcome->backends ? json_new_object() : NULL;
	struct sampled_loops sampled;
	struct phd_error error;
	int r = phd_settings_set(&settings, "backend", backend, &error);

	settings.children = settings.group = false;
	r = r ?: phd_settings_set(&settings, "threads", "*", &error);
	r = r ?: sample_loops(&settings, &sampled, &error);
	if (json) {
		json_set_text(json, "name", backend);
		json_set_flag(json, "works", r == 0);
		json_append(outcome->backends, json);
	}

	if (r == 0) {
		outcome->working++;
		outcome->agreeing += report_backend(backend, &sampled, json);
	} else if (json) {
		json_set_text(json, "error", error.message);
	} else {
		/* The fix would be to use another, which is tried anyway. */
		printf("The %s back end does not work: %.*s.\n", backend,
		       (int)strcspn(error.message, ";"), error.message);
	}
	if (!json)
		putchar('\n');
	fflush(stdout);
}

int self_test(const struct phd_settings *settings, bool json)
{
	static const char *const backends[] = { "hardware", "software", "papi" };
	struct outcome outcome = { .backends = json ? json_new_array() : NULL };
	bool passed;

	phd_raise_limits();
	for (size_t i = 0; i < PHD_LENGTH(backends); i++)
		test_backend(&outcome, *settings, backends[i]);
	passed = outcome.working && outcome.agreeing == outcome.working;

	if (json) {
		PHD_AUTO(json_object_put) struct json_object *report = json_new_object();

		json_set_text(report, "version", PACKAGE_VERSION);
		json_set_flag(report, "passed", passed);
		json_set(report, "machine", describe_machine());
		json_set(report, "backends", outcome.backends);
		json_print(report, stdout);
	} else if (passed) {
		puts("Each back end that works agrees with the truth.");
	} else if (outcome.working) {
		puts("Some results disagree with the truth. If they do so on an idle machine too, "
		     "send\n"
		     "the output of `phasectl doctor --self-test --json` to phased's maintainers.");
	}
	return outcome.working ? 0 : fail("no back end works; run `phasectl doctor`");
}
