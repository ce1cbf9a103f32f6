/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ListCode and the methods like it, which give the addresses of living targets. */
#include <string.h>

#include "base/list.h"
#include "daemon/bus/access.h"
#include "daemon/bus/interfaces.h"
#include "daemon/bus/values.h"
#include "daemon/targets/members.h"
#include "proc/clock.h"

struct listing {
	const struct phd_code_map *map;
	bool root;
	bool mapped; /* it gives code addresses, and the mappings that they lie in */
	bool waits;  /* it gives only the time that waits for memory */
	bool stacks;
	uint32_t phase; /* the only one to list, or PHD_NONE */
	bool used[PHD_SPACE_REGIONS_MAX];
};

static int append_sample(sd_bus_message *reply, const char *kind, uint64_t address, double cpu_nsec)
{
	return cpu_nsec > 0 ? sd_bus_message_append(reply, "(std)", kind, address,
						    cpu_nsec / (double)PHD_SEC)
			    : 0;
}

/* An earlier program may have had other rights, so its addresses are withheld. */
static bool find_address(struct listing *listing, const struct phd_weighted_sample *sample,
			 uint64_t *ret)
{
	const struct phd_code_map *map = listing->map;
	const struct phd_region *region = phd_regions_find(&map->places.regions, sample->address);
	uint64_t image;

	if (!phd_code_map_image(map, sample->address, sample->time_nsec, &image) ||
	    image != map->image)
		return false;
	if (!listing->mapped)
		return phd_code_map_locate(map, sample->address, ret);

	if (region)
		listing->used[region - map->places.regions.items] = true;
	*ret = phd_code_in_image(sample->address);
	return true;
}

static int append_samples(sd_bus_message *reply, struct listing *listing,
			  const struct phd_reservoir *reservoir)
{
	int r = sd_bus_message_open_container(reply, 'a', "(std)");
	double kernel_nsec = 0, earlier_nsec = 0;

	for (unsigned int i = 0; i < reservoir->count && r >= 0; i++) {
		const struct phd_weighted_sample *sample = &reservoir->samples[i];
		bool kernel = phd_weighted_sample_is_kernel(sample);
		uint64_t address = sample->address;

		if (kernel ? listing->root : find_address(listing, sample, &address))
			r = append_sample(reply, kernel ? "kernel" : "user", address,
					  sample->cpu_nsec);
		else
			*(kernel ? &kernel_nsec : &earlier_nsec) += sample->cpu_nsec;
	}
	r = r < 0 ? r : append_sample(reply, "kernel", 0, kernel_nsec);
	r = r < 0 ? r : append_sample(reply, "earlier", 0, earlier_nsec);
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static bool is_listed(const struct listing *listing, const struct phd_phase *phase)
{
	return phase->code && (listing->phase == PHD_NONE || listing->phase == phase->id);
}

/* The stacks come after the mappings that they use. */
static void mark_stacks(struct listing *listing, const struct phd_history *history,
			unsigned int index)
{
	struct phd_stack_set set;
	uint64_t address;

	phd_history_stacks(history, index, history->ring->end, &set);
	for (unsigned int i = 0; i < set.count; i++) {
		for (unsigned int k = 0; k < set.stacks[i].depth; k++) {
			struct phd_weighted_sample frame = phd_stack_set_frame(&set, i, k);

			find_address(listing, &frame, &address);
		}
	}
}

static int append_stack_set(sd_bus_message *reply, struct listing *listing,
			    const struct phd_stack_set *set)
{
	int r = sd_bus_message_open_container(reply, 'a', "at");

	for (unsigned int i = 0; i < set->count && r >= 0; i++) {
		uint64_t frames[PHD_STACK_DEPTH_MAX];
		size_t depth = 0;

		for (unsigned int k = 0; k < set->stacks[i].depth; k++) {
			struct phd_weighted_sample frame = phd_stack_set_frame(set, i, k);

			depth += !phd_weighted_sample_is_kernel(&frame) &&
				 find_address(listing, &frame, &frames[depth]);
		}
		if (depth)
			r = sd_bus_message_append_array(reply, 't', frames,
							depth * sizeof(*frames));
	}
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int append_stacks(sd_bus_message *reply, struct listing *listing,
			 const struct phd_tracker *tracker)
{
	const struct phd_history *history = phd_tracker_history(tracker);
	int r = sd_bus_message_open_container(reply, 'a', "(sbaat)");
	struct phd_phase_program program;
	struct phd_stack_set set;

	for (unsigned int i = 0; i < history->table.count && r >= 0; i++) {
		if (!is_listed(listing, history->table.phases[i]))
			continue;
		phd_tracker_program(tracker, i, &program);
		phd_history_stacks(history, i, history->ring->end, &set);
		r = sd_bus_message_open_container(reply, 'r', "sbaat");
		r = r < 0 ? r : sd_bus_message_append(reply, "sb", program.name, program.other);
		r = r < 0 ? r : append_stack_set(reply, listing, &set);
		r = r < 0 ? r : sd_bus_message_close_container(reply);
	}
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int append_phases(sd_bus_message *reply, struct listing *listing,
			 const struct phd_history *history)
{
	int r = sd_bus_message_open_container(reply, 'a', "(ua(std))");
	struct phd_reservoir reservoir;

	for (unsigned int i = 0; i < history->table.count && r >= 0; i++) {
		const struct phd_phase *phase = history->table.phases[i];

		if (!is_listed(listing, phase))
			continue;
		if (listing->stacks)
			mark_stacks(listing, history, i);
		phd_history_reservoir(history, i, history->ring->end, &reservoir);
		if (listing->waits)
			phd_reservoir_keep_waits(&reservoir);
		r = sd_bus_message_open_container(reply, 'r', "ua(std)");
		r = r < 0 ? r : sd_bus_message_append(reply, "u", phase->id);
		r = r < 0 ? r : append_samples(reply, listing, &reservoir);
		r = r < 0 ? r : sd_bus_message_close_container(reply);
	}
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int append_mapping(sd_bus_message *reply, const struct phd_region *region)
{
	const struct phd_module *module = region->place.module;
	int r = sd_bus_message_open_container(reply, 'r', "tttayay");

	r = r < 0 ? r
		  : sd_bus_message_append(reply, "ttt", phd_code_in_image(region->start),
					  region->end - region->start, region->place.offset);
	r = r < 0 ? r : sd_bus_message_append_array(reply, 'y', module->path, strlen(module->path));
	r = r < 0 ? r
		  : sd_bus_message_append_array(reply, 'y', module->build_id,
						module->build_id_size);
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int append_mappings(sd_bus_message *reply, const struct listing *listing)
{
	const struct phd_regions *regions = &listing->map->places.regions;
	int r = sd_bus_message_open_container(reply, 'a', "(tttayay)");
	size_t bytes = 0;

	for (unsigned int i = 0; i < regions->count && bytes < PHD_SPACE_PATHS_BYTES && r >= 0;
	     i++) {
		if (!listing->used[i])
			continue;
		bytes += strlen(regions->items[i].place.module->path);
		r = append_mapping(reply, &regions->items[i]);
	}
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int append_processes(sd_bus_message *reply, const struct target *target, int64_t offset_nsec)
{
	int r = sd_bus_message_open_container(reply, 'a', "(ut)");

	for (const struct member *member = target->members; member && r >= 0; member = member->next)
		r = sd_bus_message_append(reply, "(ut)", member->pid,
					  (member->start_nsec - offset_nsec) / PHD_USEC);
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

int bus_list_code(sd_bus_message *message, void *userdata, sd_bus_error *failure)
{
	const struct target *target = userdata;
	bool mapped = sd_bus_message_is_method_call(message, NULL, "ListCode") <= 0;
	bool waits = sd_bus_message_is_method_call(message, NULL, "ListMemoryWaits") > 0;
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	struct listing listing = { phd_tracker_code_map(phd_session_tracker(target->session)),
				   .mapped = mapped, .waits = waits,
				   .stacks = strstr(sd_bus_message_get_member(message), "Stacks"),
				   .phase = PHD_NONE };
	int64_t offset_nsec = phd_clock_offset_nsec(CLOCK_BOOTTIME);
	struct phd_error error;
	uid_t caller;
	int r = access_identify(message, target->manager->user_mode, &caller, &error);

	r = r ?: access_check_code(caller, target, &error);
	if (r < 0)
		return bus_refuse(failure, r, &error);

	listing.root = access_may_see_kernel(caller, target->manager->user_mode);

	if (sd_bus_message_has_signature(message, "u"))
		r = sd_bus_message_read(message, "u", &listing.phase);
	r = r < 0 ? r : sd_bus_message_new_method_return(message, &reply);
	r = r < 0 ? r
		  : sd_bus_message_append(reply, "t",
					  (target->start_nsec - offset_nsec) / PHD_USEC);
	r = r < 0 ? r : append_phases(reply, &listing, target_history(target));
	if (r >= 0 && mapped)
		r = append_mappings(reply, &listing);
	if (r >= 0 && mapped)
		r = append_processes(reply, target, offset_nsec);
	if (r >= 0 && listing.stacks)
		r = append_stacks(reply, &listing, phd_session_tracker(target->session));
	return r < 0 ? r : sd_bus_send(NULL, reply, NULL);
}
