/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/log.h"

#include <stdarg.h>
#include <stdio.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "base/text.h"
#include "source/clock.h"

#define WINDOW_NSEC (10 * PHD_SEC)

enum {
	ENTRIES_A_WINDOW = 200
};

static bool journal;

static struct window {
	uint64_t end_nsec;
	unsigned int entries;
} windows[LOG_DEBUG + 1];

void log_to_journal(void)
{
	journal = true;
}

static void write_entry(int priority, const struct log_subject *subject, const char *text)
{
	char message[1536];

	if (subject->name)
		snprintf(message, sizeof(message), "%s[%d]: %s", subject->name, subject->pid, text);
	else
		snprintf(message, sizeof(message), "%s", text);

	if (!journal) {
		fprintf(stderr, "phased: %s\n", message);
		return;
	}
	/* The list ends at the first field that is absent. */
	sd_journal_send("MESSAGE=%s", message, "PRIORITY=%d", priority, "SYSLOG_IDENTIFIER=phased",
			"PHASED_EVENT=%s", subject->event, subject->pid ? "PHASED_PID=%d" : NULL,
			subject->pid, subject->name ? "PHASED_NAME=%s" : NULL, subject->name,
			subject->rule && *subject->rule ? "PHASED_RULE=%s" : NULL, subject->rule,
			NULL);
}

static bool admit(int priority)
{
	const struct log_subject subject = { "rate-limit" };
	struct window *window = &windows[priority];
	uint64_t now_nsec = phd_now_nsec();
	char text[64];

	if (now_nsec >= window->end_nsec) {
		if (window->entries > ENTRIES_A_WINDOW) {
			snprintf(text, sizeof(text), "%u messages were left out",
				 window->entries - ENTRIES_A_WINDOW);
			write_entry(priority, &subject, text);
		}
		*window = (struct window){ now_nsec + WINDOW_NSEC };
	}
	if (window->entries == ENTRIES_A_WINDOW)
		write_entry(priority, &subject, "too many messages; leaving some out");
	return window->entries++ < ENTRIES_A_WINDOW;
}

void log_entry(int priority, struct log_subject subject, const char *format, ...)
{
	char raw[1024], text[sizeof(raw)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);
	if (admit(priority))
		write_entry(priority, &subject, phd_text_escape(text, sizeof(text), raw));
}
