/* SPDX-License-Identifier: GPL-2.0-or-later */
/* dpkg-query would take a second to say the same. */
#include "symbols/package.h"

#include <glob.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "parse/span.h"

/* A list may have /lib/x for what is really /usr/lib/x. */
static bool is_listed(const char *list, struct phd_span within_usr)
{
	PHD_AUTO(fclose) FILE *file = fopen(list, "re");
	PHD_AUTO(free) char *line = NULL;
	size_t room;

	for (ssize_t length; file && (length = getline(&line, &room, file)) > 0;) {
		struct phd_span listed = { line, line + length - 1 };

		phd_span_skip(&listed, "/usr");
		if (phd_span_equals(listed, within_usr.at))
			return true;
	}
	return false;
}

/* From PACKAGE[:ARCHITECTURE].list. The C library and Python have no -dbgsym packages. The symbols
 * of all Python's, such as libpython3.11-stdlib, are in one. */
static char *name_debug_package(const char *list)
{
	struct phd_span package = { list, strchr(list, ':') ?: strrchr(list, '.') };
	const char *python = list + (phd_span_starts_with(package, "lib") ? strlen("lib") : 0);
	const char *suffix = phd_span_equals(package, "libc6") ? "dbg" : "dbgsym";
	char *name;

	if (phd_span_starts_with(phd_span_of(python), "python3.")) {
		package = (struct phd_span){ python, MIN(package.end, strchrnul(python, '-')) };
		suffix = "dbg";
	}
	if (asprintf(&name, "%.*s-%s", (int)phd_span_length(package), package.at, suffix) < 0)
		return NULL;
	return name;
}

char *phd_package_of_symbols(const char *path)
{
	struct phd_span within_usr = phd_span_of(path);
	char *name = NULL;
	glob_t lists;

	if (!(phd_span_skip(&within_usr, "/usr") || phd_span_starts_with(within_usr, "/lib") ||
	      phd_span_starts_with(within_usr, "/bin/") ||
	      phd_span_starts_with(within_usr, "/sbin/")) ||
	    glob("/var/lib/dpkg/info/*.list", GLOB_NOSORT, NULL, &lists) != 0)
		return NULL;

	for (size_t i = 0; i < lists.gl_pathc && !name; i++)
		if (is_listed(lists.gl_pathv[i], within_usr))
			name = name_debug_package(basename(lists.gl_pathv[i]));
	globfree(&lists);
	return name;
}
