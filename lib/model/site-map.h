/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives code an address that holds in every run and needs no model to be worked out: a zone from a
 * hash of its file's build, then its offset there. The detectors of a remembered program see these.
 *
 * The kernel moves by multiples of 2 MiB at a boot, and its modules by pages, so only the low bits
 * of their addresses count. Generated code keeps its address, with a tag for the run. */
#pragma once

#include "base/list.h"
#include "model/model.h"
#include "record/code-map.h"

/* All generated code lies from here on. */
#define PHD_SITES_GENERATED (UINT64_C(1) << 63)
#define PHD_SITES_PER_RUN (UINT64_C(1) << 52)

/* Set `kernel` and zero the rest to start. */
struct phd_site_map {
	struct phd_build kernel;
	uint64_t run; /* any number that is the same only for the same process */
	PHD_LIST(struct phd_site_file {
		struct phd_build build; /* without a name if it is no file */
		uint64_t start;		/* of its zone, or 0 for generated code */
	})
	files; /* by the index of a module in the code map */
};

void phd_site_map_release(struct phd_site_map *map);

/* Call it whenever the code map has taken a mapping. Returns 0 or -ENOMEM. */
int phd_site_map_update(struct phd_site_map *map, const struct phd_code_map *code_map);

/* The site of a sample whose `mapped_code` is set */
uint64_t phd_site_map_translate(const struct phd_site_map *map, const struct phd_code_map *code_map,
				const struct phd_sample *sample);

/* The first site of this run's generated code */
uint64_t phd_site_map_run_start(const struct phd_site_map *map);

/* Whether any of the phases spends a notable share of its time in this build. */
bool phd_site_map_is_notable(const struct phd_saved_phases *saved, const struct phd_build *build);
