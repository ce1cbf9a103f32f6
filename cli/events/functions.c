/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/functions.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "cli/common/message.h"
#include "symbols/demangle.h"

enum {
	TEXT_MAX = 4096
};

static char *copy_escaped(const char *raw)
{
	char text[TEXT_MAX];

	return need(strdup(phd_text_escape(text, sizeof(text), raw)));
}

char *names_spell(const struct phd_name *name)
{
	PHD_AUTO(free) char *demangled = need(phd_demangle(name->function, false));
	char place[TEXT_MAX];

	if (name->has_offset)
		snprintf(place, sizeof(place), "%s+0x%" PRIx64, basename(name->file), name->offset);
	else
		snprintf(place, sizeof(place), "%s",
			 *name->file ? basename(name->file) : NAMES_UNKNOWN);
	return copy_escaped(*demangled ? demangled : place);
}

struct function function_of(const struct phd_name *name, double share)
{
	return (struct function){ names_spell(name), copy_escaped(name->file), name->has_offset,
				  name->offset, round(1000 * share) / 1000 };
}
