/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads `perf script -F comm,pid,tid,time,period,event,ip` for one process. */
#include "trace/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/units.h"

PHD_DEFINE_AUTO(FILE *, fclose)

int phd_trace_read(int fd, const struct phd_settings *settings,
		   const struct phd_reader_listener *listener, struct phd_error *error)
{
	const struct phd_source source = { .addresses = true, .kernel = true, .timed = true };
	const struct phd_record_sink *sink = &listener->records;
	PHD_AUTO(fclose) FILE *file = fdopen(dup(fd), "r");
	struct phd_record record = { .kind = PHD_RECORD_SAMPLE, .sample.cpu = PHD_CPU_UNKNOWN };
	struct phd_sample *sample = &record.sample;
	char line[512], name[PHD_NAME_MAX];
	uint64_t seconds, usec, number = 0;
	uint32_t pid;
	int r = 0;

	if (!file)
		return phd_error_set(error, -errno, "%m");
	listener->notice(sink->userdata, PHD_NOTICE_FORMAT, "perf script");
	while (r >= 0 && fgets(line, sizeof(line), file)) {
		if (strlen(line) < 16 || sscanf(line, "%63s", name) != 1 ||
		    sscanf(line + 16, "%u/%u %" SCNu64 ".%" SCNu64 ": %" SCNu64 " %*s %" SCNx64,
			   &pid, &sample->tid, &seconds, &usec, &sample->span_nsec,
			   &sample->address) != 6)
			return phd_error_set(error, -EBADMSG, "line %" PRIu64 ": not a sample",
					     number + 1);
		sample->time_nsec = seconds * PHD_SEC + usec * PHD_USEC;
		sample->kernel = sample->address >> 63;
		if (!number++) {
			record.pid = pid;
			r = sink->take(sink->userdata,
				       &(struct phd_record){ .kind = PHD_RECORD_START,
							     .pid = pid,
							     .time_nsec = sample->time_nsec -
									  sample->span_nsec,
							     .start = { name, &source, NULL } },
				       error);
		}
		r = r ?: sink->take(sink->userdata, &record, error);
	}
	if (!number)
		return phd_error_set(error, -EBADMSG, "not a trace in a known format");
	record.kind = PHD_RECORD_END;
	return r ?: sink->take(sink->userdata, &record, error);
}
