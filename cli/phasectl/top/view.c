/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/top/view.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "cli/common/message.h"
#include "cli/common/table.h"
#include "cli/events/print.h"
#include "cli/events/shares.h"
#include "cli/events/shorten-name.h"
#include "cli/phasectl/top/columns.h"

enum {
	/* The summary and the headings are above the targets, and the keys below. */
	LINES_ABOVE = 2,
	LINES_AROUND = LINES_ABOVE + 1,
	/* The phases of a target have a blank line, a title and headings. */
	PHASES_ABOVE = 3,
	LINES_FOR_PHASES = 16,
	DEFAULT_ZOOM = 3,
	PROGRAMS_WIDTH = 24,
};

static const double cells_sec[] = { 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 15, 60 };

static const struct {
	const char *name;
	enum cell cell;
} orders[] = {
	[ORDER_PID] = { "PID", CELL_PID },	     [ORDER_NAME] = { "name", CELL_NAME },
	[ORDER_CLASS] = { "class", CELL_CLASS },     [ORDER_CPU] = { "CPU", CELL_CPU },
	[ORDER_FOR] = { "time in phase", CELL_FOR },
};

static const struct {
	const char *name;
	enum cell cell;
	bool percent;
} rate_cells[] = {
	{ "cpu_load", CELL_CPU, true },	       { "ipc", CELL_IPC },
	{ "kernel_share", CELL_KERNEL, true }, { "stall_share", CELL_STALLS, true },
	{ "memory_share", CELL_MEMORY, true }, { "data_bytes", CELL_DATA },
	{ "llc_misses_pki", CELL_LLC },	       { "page_faults_per_sec", CELL_FAULTS },
};

static char *fit_first(const struct functions *functions, size_t width)
{
	return fit_name(functions ? functions->name : "-", width);
}

/* clang-format off */
#define RATE_COLUMNS(rank)					\
	{ "CPU%", CELL_CPU, true, 4, 5, (rank) },		\
	{ "MEM%", CELL_MEMORY, true, 4, 4, (rank) + 2 },	\
	{ "DATA", CELL_DATA, true, 7, 8, (rank) + 6 },		\
	{ "IPC", CELL_IPC, true, 4, 6, (rank) + 3 },		\
	{ "SYS%", CELL_KERNEL, true, 4, 4, (rank) + 5 },	\
	{ "STALL%", CELL_STALLS, true, 6, 6, (rank) + 4 },	\
	{ "LLC/KI", CELL_LLC, true, 6, 6, (rank) + 6 },		\
	{ "FAULT/S", CELL_FAULTS, true, 7, 7, (rank) + 7 }

static const struct column target_columns[] = {
	{ "PID", CELL_PID, true, 3, 10, 0 },
	{ "NAME", CELL_NAME, false, 4, 15, 1 },
	{ "PHASE", CELL_PHASE, true, 5, 10, 2 },
	{ "CLASS", CELL_CLASS, false, 7, 7, 3 },
	{ "FOR", CELL_FOR, true, 8, 8, 6 },
	RATE_COLUMNS(4),
	{ "PROGRAM", CELL_PROGRAMS, false, 7, 15, 4 },
	{ "FUNCTION", CELL_FUNCTIONS, false, 16, 24, 5, fit_first },
	{ 0 },
};

static const struct column phase_columns[] = {
	{ "PHASE", CELL_PHASE, true, 5, 10, 0 },
	{ "CLASS", CELL_CLASS, false, 7, 7, 2 },
	{ "SHARE", CELL_SHARE, true, 6, 6, 1 },
	{ "VISITS", CELL_VISITS, true, 6, 12, 6 },
	{ "LENGTH", CELL_LENGTH, true, 8, 8, 3 },
	RATE_COLUMNS(4),
	{ "PROGRAMS", CELL_PROGRAMS, false, 8, PROGRAMS_WIDTH, 4 },
	{ "FUNCTIONS", CELL_FUNCTIONS, false, 28, 200, 5, fit_functions },
	{ 0 },
};
/* clang-format on */

double view_cell_sec(const struct view *view)
{
	return cells_sec[DEFAULT_ZOOM + view->zoom];
}

double view_span_sec(const struct view *view)
{
	return COLS * view_cell_sec(view);
}

void view_zoom(struct view *view, int steps)
{
	int index = DEFAULT_ZOOM + view->zoom + steps;

	if (index >= 0 && index < (int)PHD_LENGTH(cells_sec))
		view->zoom += steps;
}

#define SET_CELL(line, cell, ...) snprintf((line)->cells[cell], CELL_TEXT_MAX, __VA_ARGS__)

/* With `dashes`, each rate that was measured is shown as "-". */
static void set_rates(struct line *line, const struct phd_rates *rates, bool dashes)
{
	for (size_t i = 0; rates && i < PHD_LENGTH(rate_cells); i++) {
		double value = rates_find(rates, rate_cells[i].name);
		enum cell cell = rate_cells[i].cell;

		if (isnan(value))
			continue;
		if (dashes)
			SET_CELL(line, cell, "-");
		else if (rate_cells[i].percent)
			SET_CELL(line, cell, "%.0f", 100 * value);
		else
			format_rate(rate_cells[i].name, value, line->cells[cell]);
	}
}

static void set_phase(struct line *line, const struct row *row, uint32_t id, const char *class)
{
	SET_CELL(line, CELL_PHASE, "%u", id);
	SET_CELL(line, CELL_CLASS, "%s", class);
	line->has_names = row->names;
	line->functions = names_of_phase(row->names, id);
}

static bool has_programs(const struct target *target)
{
	return phases_have_programs(target->phases.items, target->phases.count);
}

static void fill_target_line(struct line *line, const struct row *row, double now_sec)
{
	const struct target *target = row->target;
	double for_sec = MAX(now_sec - seconds_of(target->onset_nsec), 0);

	SET_CELL(line, CELL_PID, "%u", target->pid);
	SET_CELL(line, CELL_NAME, "%s", target->name);
	set_phase(line, row, target->phase,
		  target->paused ? "paused" : phd_class_name(target->class));
	format_duration(for_sec < 10 ? for_sec : floor(for_sec), line->cells[CELL_FOR]);

	/* So that the columns stay where they are when every target is idle. */
	SET_CELL(line, CELL_CPU, "-");
	for (size_t i = 0; i < target->phases.count; i++) {
		const struct phd_phase_summary *phase = &target->phases.items[i];

		set_rates(line, &phase->rates, true);
		if (phase->id == target->phase && has_programs(target))
			SET_CELL(line, CELL_PROGRAMS, "%s",
				 phase->programs.count ? phase->programs.items[0].name : "-");
	}
	set_rates(line, row_rates(row), false);
}

static void fill_phase_line(struct line *line, const struct row *row,
			    const struct phd_phase_summary *phase)
{
	set_phase(line, row, phase->id, phd_class_name(phase->class));
	SET_CELL(line, CELL_VISITS, "%" PRIu64, phase->visits);
	SET_CELL(line, CELL_SHARE, "%.1f%%", 100 * phase->share);
	format_duration(seconds_of(phase->time_nsec / phase->visits), line->cells[CELL_LENGTH]);
	set_rates(line, &phase->rates, false);
	if (has_programs(row->target)) {
		PHD_AUTO(free) char *programs = fit_programs(&phase->programs, PROGRAMS_WIDTH);

		SET_CELL(line, CELL_PROGRAMS, "%s", programs);
	}
}

/* With colour, only the first cell of a visit has a mark. Without, all do. */
static void put_cell(int64_t phase, bool starts_visit)
{
	static const char marks[] = "123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	char mark = ' ';

	if (phase == TIMELINE_PAUSED)
		mark = '-';
	else if (phase == 0)
		mark = '.';
	else if (phase > 0 && (starts_visit || !screen_colour(phase)))
		mark = marks[(size_t)(phase - 1) % strlen(marks)];

	screen_put_mark(mark, screen_colour(phase));
}

/* Cells lie on a fixed grid of time, so that they keep their look as they scroll. Returns whether
 * there is anything to scroll. */
static bool put_timeline(const struct timeline *timeline, double cell_sec, double now_sec)
{
	int64_t cell = (int64_t)(now_sec / cell_sec) - screen_room() + 1, last = TIMELINE_UNSEEN;
	bool varies = false;

	for (bool first = true; screen_room() > 0; first = false, cell++) {
		double start_sec = (double)cell * cell_sec;
		int64_t phase = timeline_phase_during(timeline, start_sec,
						      MIN(start_sec + cell_sec, now_sec));

		put_cell(phase, phase != last);
		varies |= !first && phase != last;
		last = phase;
	}
	return varies;
}

static void draw_summary(const struct view *view)
{
	const struct rows *rows = view->rows;
	size_t count = HASH_COUNT(rows->subscription->targets);

	screen_go(0, 0);
	attron(A_BOLD);
	screen_print("%zu target%s, %zu working", count, count == 1 ? "" : "s",
		     rows->working_count);
	attroff(A_BOLD);
	if (view->count < count)
		screen_print("; %zu to %zu of %zu", view->first + (view->count > 0),
			     view->first + view->count, rows->shown_count);
	screen_print("; by %s%s", orders[rows->order].name, rows->reversed ? ", reversed" : "");
	if (rows->idle_hidden)
		screen_print("; idle hidden");
}

static void draw_headings(const struct view *view, const struct layout *layout)
{
	char text[DURATION_TEXT_MAX], span[2 * DURATION_TEXT_MAX];

	screen_go(LINES_ABOVE - 1, 0);
	attron(A_BOLD);
	layout_put_headings(layout, orders[view->rows->order].cell);
	snprintf(span, sizeof(span), "< %s ago",
		 format_duration(screen_room() * view_cell_sec(view), text));
	if (screen_room() > (int)(strlen(span) + strlen("now")))
		screen_print("%s", span);
	screen_put(screen_room(), true, "now");
	attroff(A_BOLD);
}

static void draw_targets(struct view *view, double now_sec)
{
	PHD_AUTO(free) struct line *lines = need(calloc(view->count, sizeof(*lines)));
	struct row **shown = view->rows->shown + view->first;
	struct layout layout;

	for (size_t i = 0; i < view->count; i++)
		fill_target_line(&lines[i], shown[i], now_sec);
	/* The timelines have the rest. */
	layout = layout_fit(target_columns, lines, view->count, COLS * 3 / 4);
	draw_headings(view, &layout);

	for (size_t i = 0; i < view->count; i++) {
		screen_go(LINES_ABOVE + (int)i, 0);
		attrset(view->first + i == view->rows->cursor ? A_REVERSE : A_NORMAL);
		layout_put_line(&layout, &lines[i]);
		attrset(A_NORMAL);
		view->moving |= put_timeline(&shown[i]->timeline, view_cell_sec(view), now_sec);
	}
}

/* As many as fit above the last line, the largest first. */
static void draw_phases(const struct row *row, int top)
{
	const struct phd_phase_summary *phases = row->target->phases.items;
	size_t all = row->target->phases.count;
	size_t count = MIN(all, (size_t)(LINES - 1 - top - PHASES_ABOVE));
	PHD_AUTO(free) struct line *lines = need(calloc(count + 1, sizeof(*lines)));
	struct layout layout;

	for (size_t i = 0; i < count; i++)
		fill_phase_line(&lines[i], row, &phases[i]);
	layout = layout_fit(phase_columns, lines, count, COLS - 2);

	screen_go(top + 1, 0);
	attron(A_BOLD);
	screen_print("Phases of %s[%u]", row->target->name, row->target->pid);
	attroff(A_BOLD);
	if (count < all)
		screen_print(": the largest %zu of %zu", count, all);

	screen_go(top + 2, 0);
	attron(A_BOLD);
	screen_put(2, false, "");
	layout_put_headings(&layout, CELL_COUNT);
	attroff(A_BOLD);

	for (size_t i = 0; i < count; i++) {
		screen_go(top + PHASES_ABOVE + (int)i, 0);
		put_cell(phases[i].id, true);
		screen_put(1, false, "");
		layout_put_line(&layout, &lines[i]);
	}
}

static void draw_footer(const struct view *view)
{
	const wchar_t *search = view->rows->search;

	screen_go(LINES - 1, 0);
	if (view->searching)
		screen_print("Search: %ls_", search);
	else if (*screen_message())
		screen_print("%s", screen_message());
	else if (*search)
		screen_print("Search: %ls  (Esc clears it)", search);
	else
		screen_print("q quit  ? help  / search  s sort  i idle  +/- zoom  Enter phases");
}

static void draw_empty(const struct rows *rows)
{
	screen_go(LINES_ABOVE, 0);
	if (rows->daemon_absent)
		screen_print("phased has stopped. Waiting for it to start again.");
	else if (rows->subscription->targets)
		screen_print("No target matches.");
	else
		screen_print(
			"No targets. Use `phasectl attach PID`, or put a rule in phased.conf.");
}

static void scroll_to_cursor(struct view *view, bool with_phases)
{
	const struct rows *rows = view->rows;
	size_t page = view->page = MAX(LINES - LINES_AROUND - (with_phases ? LINES / 3 : 0), 1);

	view->count = MIN(page, rows->shown_count);
	view->first = MIN(view->first, MIN(rows->cursor, rows->shown_count - view->count));
	if (rows->cursor >= view->first + page)
		view->first = rows->cursor - page + 1;
}

void view_draw(struct view *view, double now_sec)
{
	const struct rows *rows = view->rows;
	bool with_phases = !view->phases_hidden && LINES >= LINES_FOR_PHASES;

	scroll_to_cursor(view, with_phases);
	view->moving = false;
	erase();
	if (view->help_shown) {
		keys_draw_help();
	} else {
		draw_footer(view);
		draw_summary(view);
		if (view->count)
			draw_targets(view, now_sec);
		else
			draw_empty(rows);
		if (view->count && with_phases)
			draw_phases(rows->shown[rows->cursor], LINES_ABOVE + (int)view->count);
	}
	refresh();
}
