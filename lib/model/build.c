/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/build.h"

#include <inttypes.h>
#include <string.h>

/* What the kernel adds to the path of a file that has been unlinked */
#define DELETED " (deleted)"

enum {
	SHOWN_ID_BYTES = 8
};

bool phd_build_of(const struct phd_mapping *mapping, struct phd_build *ret)
{
	const char *path = mapping->path, *name = basename(path);
	size_t length = strlen(name);

	if (path[0] != '/' || path[1] == '/' || phd_path_is_memfd(path) || !length)
		return false;
	if (length > strlen(DELETED) && strcmp(name + length - strlen(DELETED), DELETED) == 0)
		length -= strlen(DELETED);

	*ret = (struct phd_build){ .id_size = mapping->build_id_size,
				   .code_bytes = mapping->length };
	snprintf(ret->name, sizeof(ret->name), "%.*s", (int)length, name);
	memcpy(ret->id, mapping->build_id, mapping->build_id_size);
	return true;
}

bool phd_build_of_module(const struct phd_module *module, struct phd_build *ret)
{
	struct phd_mapping mapping = { .path = module->path,
				       .build_id_size = module->build_id_size };

	memcpy(mapping.build_id, module->build_id, module->build_id_size);
	return phd_build_of(&mapping, ret);
}

bool phd_path_is_deleted(const char *path, const char *original)
{
	size_t length = strlen(original);

	return length && strncmp(path, original, length) == 0 &&
	       strcmp(path + length, DELETED) == 0;
}

/* libz.so.1.2.13 and libz.so.1.3 are builds of one library. */
static size_t stem_length(const char *name)
{
	const char *suffix = strstr(name, ".so.");

	return suffix ? suffix - name + strlen(".so") : strlen(name);
}

enum phd_build_match phd_build_compare(const struct phd_build *a, const struct phd_build *b)
{
	size_t length = stem_length(a->name);

	if (a->id_size && a->id_size == b->id_size && memcmp(a->id, b->id, a->id_size) == 0)
		return PHD_BUILD_SAME;
	if (length != stem_length(b->name) || memcmp(a->name, b->name, length) != 0)
		return PHD_BUILD_UNRELATED;
	/* Recordings that tell no ids have only this to go by. */
	return !a->id_size && !b->id_size && a->code_bytes == b->code_bytes ? PHD_BUILD_SAME
									    : PHD_BUILD_OTHER;
}

enum phd_build_match phd_build_find(const struct phd_build *files, size_t count,
				    const struct phd_build *build, unsigned int *ret)
{
	enum phd_build_match closest = PHD_BUILD_UNRELATED;

	for (unsigned int i = 0; i < count && closest != PHD_BUILD_SAME; i++) {
		enum phd_build_match match = phd_build_compare(&files[i], build);

		if (match > closest) {
			closest = match;
			*ret = i;
		}
	}
	return closest;
}

char *phd_build_describe(const struct phd_build *build, const struct phd_build *other,
			 char text[PHD_BUILD_TEXT_MAX])
{
	bool digest = phd_id_is_digest(build->id, build->id_size);
	const uint8_t *id = build->id + (digest ? sizeof(PHD_DIGEST_TAG) : 0);
	char *end = stpcpy(text, digest ? "code digest " : "build id ");

	if (!build->id_size && other->id_size)
		snprintf(text, PHD_BUILD_TEXT_MAX, "build id unknown");
	else if (!build->id_size)
		snprintf(text, PHD_BUILD_TEXT_MAX, "%" PRIu64 " bytes of code", build->code_bytes);
	for (unsigned int i = 0; i < build->id_size && i < SHOWN_ID_BYTES; i++)
		end += sprintf(end, "%02x", id[i]);
	return text;
}
