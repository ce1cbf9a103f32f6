/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libsystemd keeps its own parser private. */
#include "cli/common/timestamp.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/units.h"

#define USEC_PER_SEC INT64_C(1000000)
/* Some 30,000 years */
#define SECONDS_MAX 1e12

static const struct {
	const char *names;
	double seconds;
} units[] = {
	{ " us usec ", 1e-6 },
	{ " ms msec ", 1e-3 },
	{ "  s sec second seconds ", 1 },
	{ " m min minute minutes ", 60 },
	{ " h hr hour hours ", 3600 },
	{ " d day days ", 86400 },
	{ " w week weeks ", 7 * 86400 },
	{ " M month months ", 365.25 * 86400 / 12 },
	{ " y year years ", 365.25 * 86400 },
};

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t");
}

/* Moves past digits with an optional fraction. */
static bool take_number(const char **text, double *ret)
{
	double scale = 1;

	if (!isdigit((unsigned char)**text))
		return false;
	for (*ret = 0; isdigit((unsigned char)**text); ++*text)
		*ret = *ret * 10 + (**text - '0');
	if (**text == '.')
		for (++*text; isdigit((unsigned char)**text); ++*text)
			*ret += (scale /= 10) * (**text - '0');
	return true;
}

static double take_unit(const char **text)
{
	char word[16];
	int length = 0;

	while (isalpha((unsigned char)(*text)[length]))
		length++;
	snprintf(word, sizeof(word), " %.*s ", length, *text);
	*text += length;
	for (size_t i = 0; i < PHD_LENGTH(units); i++)
		if (strstr(units[i].names, word))
			return units[i].seconds;
	return NAN;
}

/* "1h 30min" */
static int add_span(const char *text, int sign, int64_t base_usec, int64_t *ret_usec)
{
	double seconds = 0, number;

	do {
		text = skip_spaces(text);
		if (!take_number(&text, &number))
			return -EINVAL;
		text = skip_spaces(text);
		seconds += number * take_unit(&text);
	} while (*skip_spaces(text));

	if (!(seconds < SECONDS_MAX))
		return -EINVAL;
	*ret_usec = base_usec + sign * llround(seconds * 1e6);
	return 0;
}

/* Moves past what has this format, and leaves `time` alone otherwise. */
static bool take_format(const char **text, const char *format, struct tm *time)
{
	struct tm parsed = *time;
	const char *rest = strptime(*text, format, &parsed);

	if (!rest)
		return false;
	*time = parsed;
	*text = rest;
	return true;
}

static bool take_word(const char **text, const char *word)
{
	if (strncasecmp(*text, word, strlen(word)) != 0)
		return false;
	*text += strlen(word);
	return true;
}

/* Returns the day of the week, or -1. */
static int take_weekday(const char **text)
{
	static const char *const names[] = { "Sunday",	 "Monday", "Tuesday", "Wednesday",
					     "Thursday", "Friday", "Saturday" };
	size_t length = strcspn(*text, " ");

	for (int day = 0; day < (int)PHD_LENGTH(names); day++) {
		if ((length == 3 || length == strlen(names[day])) &&
		    strncasecmp(*text, names[day], length) == 0) {
			*text = skip_spaces(*text + length);
			return day;
		}
	}
	return -1;
}

static bool is_real_date(const struct tm *time)
{
	struct tm normal = *time;

	timegm(&normal);
	return normal.tm_mday == time->tm_mday;
}

/* `time` starts as today. */
static bool take_date(const char **text, struct tm *time)
{
	if (take_word(text, "yesterday"))
		time->tm_mday--;
	else if (take_word(text, "tomorrow"))
		time->tm_mday++;
	else if (!take_word(text, "today"))
		return (take_format(text, "%y-%m-%d", time) || take_format(text, "%Y-%m-%d", time));
	timegm(time);
	return true;
}

/* [WEEKDAY] [DATE] [TIME] [OFFSET], in the zone that TZ names. `dst` is as in struct tm. */
static int parse_calendar(const char *text, int dst, int64_t now_usec, int64_t *ret_usec)
{
	int weekday = take_weekday(&text);
	double seconds = 0;
	struct tm time;
	bool dated, timed;
	time_t whole;

	tzset();
	localtime_r(&(time_t){ now_usec / USEC_PER_SEC }, &time);
	time.tm_hour = time.tm_min = time.tm_sec = 0;
	dated = take_date(&text, &time);
	text = skip_spaces(text + (dated && *text == 'T'));
	timed = take_format(&text, "%H:%M", &time);
	if (timed && take_word(&text, ":") && (!take_number(&text, &seconds) || seconds >= 61))
		return -EINVAL;
	if ((!dated && !timed) || !is_real_date(&time))
		return -EINVAL;

	time.tm_isdst = dst;
	if (take_format(&text, " %z", &time)) {
		long offset = time.tm_gmtoff;

		whole = timegm(&time) - offset;
	} else {
		whole = mktime(&time);
	}
	if (*skip_spaces(text) || (weekday >= 0 && weekday != time.tm_wday))
		return -EINVAL;
	*ret_usec = whole * USEC_PER_SEC + llround(seconds * 1e6);
	return 0;
}

static int parse_in_zone(const char *text, const char *zone, int64_t now_usec, int64_t *ret_usec)
{
	const char *own = getenv("TZ");
	PHD_AUTO(free) char *saved = own ? strdup(own) : NULL;
	int r;

	if ((own && !saved) || setenv("TZ", zone, true) < 0)
		return -EINVAL;
	r = parse_calendar(text, -1, now_usec, ret_usec);
	if (saved)
		setenv("TZ", saved, true);
	else
		unsetenv("TZ");
	tzset();
	return r;
}

static bool is_zone(const char *word)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/usr/share/zoneinfo/%s", word);
	return strcmp(word, "UTC") == 0 ||
	       (isalpha((unsigned char)*word) && access(path, R_OK) == 0);
}

int timestamp_parse(const char *text, int64_t now_usec, int64_t *ret_usec)
{
	PHD_AUTO(free) char *before = strdup(text = skip_spaces(text));
	char *last = before ? strrchr(before, ' ') : NULL;

	if (strcmp(text, "now") == 0 || strcmp(text, "epoch") == 0)
		return add_span("0", 1, *text == 'n' ? now_usec : 0, ret_usec);
	if (*text && strchr("+-@", *text))
		return add_span(text + 1, *text == '-' ? -1 : 1, *text == '@' ? 0 : now_usec,
				ret_usec);
	if (!last)
		return parse_calendar(text, -1, now_usec, ret_usec);

	*last++ = '\0';
	tzset();
	if (strcmp(last, "ago") == 0 || strcmp(last, "left") == 0)
		return add_span(before, *last == 'a' ? -1 : 1, now_usec, ret_usec);
	if (strcmp(last, tzname[0]) == 0 || strcmp(last, tzname[1]) == 0)
		return parse_calendar(before, strcmp(last, tzname[0]) != 0, now_usec, ret_usec);
	return is_zone(last) ? parse_in_zone(before, last, now_usec, ret_usec)
			     : parse_calendar(text, -1, now_usec, ret_usec);
}

char *timestamp_format(int64_t usec, char text[TIMESTAMP_TEXT_MAX])
{
	int64_t fraction = (usec % USEC_PER_SEC + USEC_PER_SEC) % USEC_PER_SEC;
	struct tm time = { 0 };
	size_t length;

	localtime_r(&(time_t){ usec / USEC_PER_SEC - (usec % USEC_PER_SEC < 0) }, &time);
	length = strftime(text, TIMESTAMP_TEXT_MAX, "%F %T", &time);
	snprintf(text + length, TIMESTAMP_TEXT_MAX - length, ".%03d", (int)(fraction / 1000));
	return text;
}

char *timestamp_format_briefly(uint64_t usec, char text[TIMESTAMP_TEXT_MAX])
{
	struct tm then = { 0 }, now = { 0 };
	bool today;

	localtime_r(&(time_t){ (time_t)(usec / USEC_PER_SEC) }, &then);
	localtime_r(&(time_t){ time(NULL) }, &now);
	today = then.tm_year == now.tm_year && then.tm_yday == now.tm_yday;
	strftime(text, TIMESTAMP_TEXT_MAX, today ? "%T" : "%b %d %R", &then);
	return text;
}
