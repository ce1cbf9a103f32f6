/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells whether a mapped file is one that a model knows, and in which build. */
#pragma once

#include "model/model.h"
#include "record/address-space.h"

/* Another build of a file matters only if some phase spends this share of its time there. */
#define PHD_NOTABLE_SHARE 0.05F

enum phd_build_match {
	PHD_BUILD_UNRELATED,
	PHD_BUILD_OTHER,
	PHD_BUILD_SAME,
};

enum {
	PHD_BUILD_TEXT_MAX = 64
};

/* Returns false for memory that holds generated code, and so is no build of anything. */
bool phd_build_of(const struct phd_mapping *mapping, struct phd_build *ret);
bool phd_build_of_module(const struct phd_module *module, struct phd_build *ret);

/* Whether `path` is how the kernel shows `original` once it has been unlinked. */
bool phd_path_is_deleted(const char *path, const char *original);

enum phd_build_match phd_build_compare(const struct phd_build *a, const struct phd_build *b);

/* The closest match for `build` among the files, whose position is set if there is one. */
enum phd_build_match phd_build_find(const struct phd_build *files, size_t count,
				    const struct phd_build *build, unsigned int *ret);

/* What sets it apart from `other`, for a message. Returns `text`. */
char *phd_build_describe(const struct phd_build *build, const struct phd_build *other,
			 char text[PHD_BUILD_TEXT_MAX]);
