/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/common/timestamp.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "claim.h"

/* Monday 2027-03-29 12:30:00 in this zone, the day after its clocks went forward */
#define ZONE "CET-1CEST,M3.5.0,M10.5.0/3"
#define NOW_USEC INT64_C(1806316200000000)

static const char *respell(const char *text)
{
	static char spelling[TIMESTAMP_TEXT_MAX];
	int64_t usec;

	setenv("TZ", ZONE, 1);
	tzset();
	return timestamp_parse(text, NOW_USEC, &usec) < 0 ? "refused"
							  : timestamp_format(usec, spelling);
}

CLAIM(a_time_without_a_date_is_todays)
{
	ck_assert_str_eq(respell("now"), "2027-03-29 12:30:00.000");
	ck_assert_str_eq(respell("03:00"), "2027-03-29 03:00:00.000");
	ck_assert_str_eq(respell("23:12:04.25"), "2027-03-29 23:12:04.250");
}

CLAIM(days_begin_at_midnight_whatever_their_length)
{
	ck_assert_str_eq(respell("today"), "2027-03-29 00:00:00.000");
	ck_assert_str_eq(respell("yesterday"), "2027-03-28 00:00:00.000");
	ck_assert_str_eq(respell("yesterday 03:12"), "2027-03-28 03:12:00.000");
	ck_assert_str_eq(respell("tomorrow"), "2027-03-30 00:00:00.000");
}

CLAIM(the_zones_name_tells_apart_the_hour_that_comes_twice)
{
	int64_t summer_usec, winter_usec;

	setenv("TZ", ZONE, 1);
	ck_assert_int_eq(timestamp_parse("2026-10-25 02:30 CEST", NOW_USEC, &summer_usec), 0);
	ck_assert_int_eq(timestamp_parse("2026-10-25 02:30 CET", NOW_USEC, &winter_usec), 0);
	ck_assert_int_eq(winter_usec - summer_usec, INT64_C(3600000000));
	ck_assert_str_eq(respell("2027-03-29 03:00 CET"), "2027-03-29 04:00:00.000");
}

CLAIM(a_span_counts_from_now)
{
	ck_assert_str_eq(respell("-1h"), "2027-03-29 11:30:00.000");
	ck_assert_str_eq(respell("-90"), "2027-03-29 12:28:30.000");
	ck_assert_str_eq(respell("+1h30min"), "2027-03-29 14:00:00.000");
	ck_assert_str_eq(respell("2 hours ago"), "2027-03-29 10:30:00.000");
	ck_assert_str_eq(respell("1.5m 250ms ago"), "2027-03-29 12:28:29.750");
}

CLAIM(a_full_date_may_have_a_weekday_and_a_zone)
{
	ck_assert_str_eq(respell("2027-01-02"), "2027-01-02 00:00:00.000");
	ck_assert_str_eq(respell("27-01-02 03:04"), "2027-01-02 03:04:00.000");
	ck_assert_str_eq(respell("Sat 2027-01-02 03:04:05"), "2027-01-02 03:04:05.000");
	ck_assert_str_eq(respell("2027-01-02 03:04:05 UTC"), "2027-01-02 04:04:05.000");
	ck_assert_str_eq(respell("2027-01-02 03:04:05 CET"), "2027-01-02 03:04:05.000");
	ck_assert_str_eq(respell("2027-01-02T03:04:05Z"), "2027-01-02 04:04:05.000");
	ck_assert_str_eq(respell("2027-01-02T03:04:05+05:30"), "2027-01-01 22:34:05.000");
	ck_assert_str_eq(respell("@1806316200.5"), "2027-03-29 12:30:00.500");
}

CLAIM(what_is_no_time_is_refused)
{
	static const char *const texts[] = {
		"",  "3",	   "25:00", "03:00:61",	  "03:00 sharp",
		"-", "-1 parsecs", "ago",   "2027-02-30", "Fri 2027-01-02",
		"@", "-1e9y",	   "1h",    "todayish",	  "-999999999999y",
	};

	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++)
		ck_assert_str_eq(respell(texts[i]), "refused");
}
