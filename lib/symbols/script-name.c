/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/script-name.h"

#include <fnmatch.h>
#include <string.h>

#include "base/units.h"

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* py::parse:/srv/app.py */
static bool parse_python(const char *entry, struct phd_script_name *ret)
{
	const char *function = after(entry, "py::");
	const char *colon = function ? strchr(function, ':') : NULL;

	if (!colon || colon == function)
		return false;
	*ret = (struct phd_script_name){ { function, colon },
					 phd_span_of(colon + 1),
					 after(function, "<module>:") ||
						 after(colon, ":<frozen ") };
	return true;
}

/* Where :LINE:COLUMN begins, or the end */
static const char *find_position(const char *place)
{
	const char *end = strchr(place, '\0');

	for (int i = 0; i < 2; i++) {
		const char *colon = memrchr(place, ':', end - place);

		if (colon && colon + 1 + strspn(colon + 1, "0123456789") == end)
			end = colon;
	}
	return end;
}

/* JS:*parse /srv/app.js:12:15, where the mark is the tier. Both parts may have spaces. A function
 * without a name is called after its place, and the one at 1:1 is the script itself. */
static bool parse_v8(const char *entry, struct phd_script_name *ret)
{
	static const char *const kinds[] = { "JS:",	"LazyCompile:", "Function:",
					     "Script:", "Eval:",	"InterpretedFunction:" };
	const char *function = NULL, *space, *file, *position;

	for (size_t i = 0; i < PHD_LENGTH(kinds) && !function; i++)
		function = after(entry, kinds[i]);
	if (!function)
		return false;

	function += strspn(function, "*~^+'");
	space = strstr(function, " /") ?: strrchr(function, ' ');
	if (!space)
		return false;

	file = after(space, " file://") ?: space + 1;
	position = find_position(file);
	*ret = (struct phd_script_name){ { function, space },
					 { file, position },
					 after(file, "node:") != NULL };
	if (space == function) {
		ret->function = phd_span_of(*basename(file) ? basename(file) : entry);
		ret->is_stub |= strcmp(position, ":1:1") == 0;
	}
	return true;
}

/* double app.Page.render(int, long) */
static bool parse_java(const char *entry, struct phd_script_name *ret)
{
	const char *space = entry + strcspn(entry, " (");
	const char *end = *space == ' ' ? space + 1 + strcspn(space + 1, " (") : space;

	if (*end != '(' || !memchr(space, '.', end - space) || entry[strlen(entry) - 1] != ')')
		return false;
	ret->function = (struct phd_span){ space + 1, end };
	return true;
}

static bool is_stub(const char *entry)
{
	/* Those of V8, the JVM and .NET */
	static const char *const globs[] = {
		"Builtin:*",	 "BytecodeHandler:*", "Handler:*", "RegExp[:.]*", "Stub:*",
		"Interpreter",	 "StubRoutines*",     "*Blob",	   "* adapters*", "* stub",
		"?table chunks", "Generate*Stub*",    "stub<*",
	};

	for (size_t i = 0; i < PHD_LENGTH(globs); i++)
		if (fnmatch(globs[i], entry, 0) == 0)
			return true;
	return false;
}

struct phd_script_name phd_script_name_parse(const char *entry, bool in_jvm)
{
	struct phd_script_name name = { phd_span_of(entry), phd_span_of("") };

	if (!parse_python(entry, &name) && !parse_v8(entry, &name) && !parse_java(entry, &name))
		name.is_stub = in_jvm || is_stub(entry);
	return name;
}
