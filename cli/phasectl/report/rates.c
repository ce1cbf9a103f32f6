/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/report/rates.h"

#include <sys/param.h>

#include "base/units.h"
#include "phase/memory-source.h"

/* The kernel counts the CPU time of a running thread only at its ticks. */
#define UNSAMPLED_WINDOW_NSEC (200 * PHD_MSEC)

enum {
	WINDOW_SPANS = 16,
	PAUSE_WINDOWS = 6,
};

static void add_load_series(struct rates *rates, const char *name, share_function *share)
{
	rates->load_labels[rates->load.width] = (struct series_label){ name, "" };
	rates->shares[rates->load.width++] = share;
}

void rates_start(struct rates *rates, const struct phd_record *start)
{
	const struct phd_source *source = start->start.source;
	const struct phd_layout *layout = &rates->source.layout;

	*rates = (struct rates){ .source = *source,
				 .counters.width = source->layout.count,
				 .known_nsec = start->time_nsec };
	phd_rate_basis_init(&rates->basis, &rates->source);
	if (source->addresses && source->timed) {
		add_load_series(rates, "cpu_load", NULL);
		if (source->kernel)
			add_load_series(rates, "kernel_share", phd_totals_kernel_share);
		if (*phd_memory_source_available(source))
			add_load_series(rates, "memory_share", phd_totals_memory_share);
	}

	for (unsigned int i = 0; i < layout->count; i++) {
		struct phd_quotient usual = phd_counter_quotient(&layout->counters[i]);
		const char *name = layout->counters[i].name;
		int base = usual.stem ? phd_layout_find(layout, usual.base) : -1;

		rates->divisors[i].base = base;
		rates->divisors[i].quotient =
			base < 0 ? (struct phd_quotient){ .factor = 1, .most = INFINITY } : usual;
		rates->labels[i] = base < 0
					   ? (struct series_label){ name, "_per_sec" }
					   : (struct series_label){ *usual.unit ? name : usual.stem,
								    usual.unit };
	}
}

void rates_release(struct rates *rates)
{
	time_series_release(&rates->counters);
	time_series_release(&rates->load);
}

void rates_finish(struct rates *rates, size_t limit)
{
	uint64_t wall_nsec = rates->window.end_nsec - rates->window.start_nsec;
	const struct phd_totals *totals = &rates->totals;
	struct aggregate *aggregates;

	if (!wall_nsec)
		return;

	aggregates = time_series_add(&rates->load, rates->window, limit);
	aggregate_add(&aggregates[0], phd_totals_load(totals, &rates->basis, wall_nsec),
		      (double)wall_nsec);
	for (unsigned int i = 1; i < rates->load.width; i++)
		aggregate_add(&aggregates[i], rates->shares[i](totals, &rates->basis),
			      totals->span_nsec);
	rates->window.start_nsec = rates->window.end_nsec;
	rates->totals = (struct phd_totals){ 0 };
}

/* A short wait lowers the load of the window that it falls in. A long one is in no window. */
static void extend_window(struct rates *rates, struct time_range range, uint64_t length_nsec,
			  size_t limit)
{
	struct time_range *window = &rates->window;

	if (!window->end_nsec ||
	    range.start_nsec > window->end_nsec + PAUSE_WINDOWS * length_nsec) {
		rates_finish(rates, limit);
		*window = range;
	} else if (window->end_nsec - window->start_nsec >= length_nsec) {
		rates_finish(rates, limit);
	}

	window->end_nsec = MAX(window->end_nsec, range.end_nsec);
	rates->known_nsec = window->end_nsec;
}

void rates_add_record(struct rates *rates, const struct phd_record *record, size_t limit)
{
	struct time_range range = { MIN(rates->known_nsec, record->time_nsec), record->time_nsec };

	if (record->kind == PHD_RECORD_TICK || record->kind == PHD_RECORD_GAP_END)
		rates->known_nsec = record->time_nsec;
	if (record->kind != PHD_RECORD_WORK || !rates->load.width)
		return;

	extend_window(rates, range, UNSAMPLED_WINDOW_NSEC, limit);
	rates->totals.unsampled_nsec += (double)record->cpu_nsec;
}

void rates_add_sample(struct rates *rates, const struct phd_sample *sample, size_t limit)
{
	struct time_range range = { phd_sample_start_nsec(sample), sample->time_nsec };
	struct aggregate *aggregates;

	if (rates->load.width) {
		extend_window(rates, range, WINDOW_SPANS * sample->span_nsec, limit);
		phd_totals_add(&rates->totals, &rates->basis, sample);
	}
	if (!sample->measured)
		return;

	aggregates = time_series_add(&rates->counters, range, limit);
	for (int i = 0; i < (int)rates->counters.width; i++) {
		int base = rates->divisors[i].base;
		double weight = base < 0 ? (double)sample->span_nsec / PHD_SEC
				: phd_sample_measured(sample, base) ? sample->counts[base]
								    : 0;

		if (phd_sample_measured(sample, i) && weight > 0)
			aggregate_add(&aggregates[i],
				      phd_quotient_of(&rates->divisors[i].quotient,
						      sample->counts[i], weight),
				      weight);
	}
}

void rates_describe(struct rates *rates, uint64_t origin_nsec, size_t limit,
		    struct json_object *object)
{
	json_set(object, "load",
		 time_series_describe(&rates->load, origin_nsec, limit, true, rates->load_labels));
	json_set(object, "counters",
		 time_series_describe(&rates->counters, origin_nsec, limit, true, rates->labels));
}
