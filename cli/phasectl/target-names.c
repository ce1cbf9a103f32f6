/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/target-names.h"

#include <string.h>
#include <sys/param.h>

#include "base/hash.h"
#include "base/units.h"
#include "cli/common/message.h"
#include "cli/events/memory-share.h"
#include "proc/clock.h"
#include "proc/process.h"

/* How a reply starts. Stacks may follow. */
#define CODE_SIGNATURE "ta(ua(std))a(tttayay)a(ut)"

/* Stands for code whose address the daemon withholds. No program has any there. */
static const struct phd_record earlier_program = {
	PHD_RECORD_SYMBOL,
	.symbol = { 0, "", "[earlier program]" },
};

static void read_reservoir(sd_bus_message *reply, struct phd_reservoir *reservoir)
{
	struct phd_weighted_sample sample = { .time_nsec = phd_now_nsec() };
	const char *kind;
	double seconds;

	*reservoir = (struct phd_reservoir){ 0 };
	sd_bus_message_enter_container(reply, 'a', NULL);
	while (sd_bus_message_read(reply, "(std)", &kind, &sample.address, &seconds) > 0) {
		sample.address |= (uint64_t)(strcmp(kind, "kernel") == 0) << 63;
		sample.cpu_nsec = seconds * (double)PHD_SEC;
		if (sample.cpu_nsec > 0)
			phd_reservoir_put(reservoir, &sample);
	}
	sd_bus_message_exit_container(reply);
}

static struct phase_samples *read_samples(sd_bus_message *reply, pid_t pid)
{
	struct phase_samples *samples = phase_samples_new(pid, PHD_PHASES_MAX);

	sd_bus_message_enter_container(reply, 'a', NULL);
	while (samples->count < PHD_PHASES_MAX &&
	       sd_bus_message_enter_container(reply, 'r', NULL) > 0) {
		sd_bus_message_read(reply, "u", &samples->ids[samples->count]);
		read_reservoir(reply, &samples->reservoirs[samples->count++]);
		sd_bus_message_exit_container(reply);
	}
	sd_bus_message_exit_container(reply);
	return samples;
}

static void read_mappings(sd_bus_message *reply, struct phd_symbolizer *symbolizer)
{
	sd_bus_message_enter_container(reply, 'a', NULL);
	while (sd_bus_message_enter_container(reply, 'r', NULL) > 0) {
		struct phd_record record = { PHD_RECORD_MAPPING };
		struct phd_mapping *mapping = &record.mapping;
		PHD_AUTO(free) char *copy = NULL;
		const void *path, *id;
		size_t path_size, id_size;

		if (sd_bus_message_read(reply, "ttt", &mapping->start, &mapping->length,
					&mapping->offset) <= 0 ||
		    sd_bus_message_read_array(reply, 'y', &path, &path_size) <= 0 ||
		    sd_bus_message_read_array(reply, 'y', &id, &id_size) <= 0)
			return;

		copy = need(strndup(path, path_size));
		mapping->path = copy;
		mapping->build_id_size = MIN(id_size, PHD_BUILD_ID_MAX);
		memcpy(mapping->build_id, id, mapping->build_id_size);
		need_ok(phd_symbolizer_take(symbolizer, &record));
		sd_bus_message_exit_container(reply);
	}
	sd_bus_message_exit_container(reply);
}

static void read_stack_set(sd_bus_message *reply, struct phd_stack_set *set)
{
	uint64_t now_nsec = phd_now_nsec();
	const void *frames;
	size_t size;

	sd_bus_message_enter_container(reply, 'a', NULL);
	while (sd_bus_message_read_array(reply, 't', &frames, &size) > 0) {
		struct phd_stack stack = { frames,
					   MIN(size / sizeof(uint64_t), PHD_STACK_DEPTH_MAX) };

		if (stack.depth)
			phd_stack_set_add(set, &stack, now_nsec, phd_hash_mix(set->count));
	}
	sd_bus_message_exit_container(reply);
}

static void read_stacks(sd_bus_message *reply, struct phase_samples *samples)
{
	const char *program;
	int other;

	sd_bus_message_skip(reply, "a(ut)");
	if (sd_bus_message_enter_container(reply, 'a', "(sbaat)") <= 0)
		return;

	for (size_t i = 0;
	     i < samples->count && sd_bus_message_enter_container(reply, 'r', NULL) > 0 &&
	     sd_bus_message_read(reply, "sb", &program, &other) > 0;
	     i++) {
		snprintf(samples->programs[i].name, PHD_NAME_MAX, "%s", program);
		samples->programs[i].other = other;
		read_stack_set(reply, &samples->stacks[i]);
		sd_bus_message_exit_container(reply);
	}
}

/* In another PID namespace, or by now, the number may be another process's. Start times are
 * rounded to a clock tick, in the time namespace of whoever reads them. */
bool is_same_process(pid_t pid, uint64_t start_usec)
{
	uint64_t ours_nsec = phd_start_nsec(pid) - phd_clock_offset_nsec(CLOCK_BOOTTIME);

	return llabs((int64_t)(ours_nsec / PHD_USEC - start_usec)) * sysconf(_SC_CLK_TCK) <
	       (int64_t)(PHD_SEC / PHD_USEC);
}

/* Returns a symbolizer for those of the target's processes that are in sight, or NULL if none is. A
 * group may have no processes left, and its files are then looked for in our own root. */
static struct phd_symbolizer *read_processes(struct names *names, sd_bus_message *reply)
{
	struct phd_symbolizer *symbolizer = NULL;
	uint64_t start_usec;
	uint32_t pid;

	sd_bus_message_skip(reply, "ta(ua(std))a(tttayay)");
	sd_bus_message_enter_container(reply, 'a', NULL);
	if (sd_bus_message_at_end(reply, false) > 0)
		symbolizer = need(phd_symbolizer_new(&names->elf_cache, getpid()));
	while (sd_bus_message_read(reply, "(ut)", &pid, &start_usec) > 0) {
		if (!is_same_process((pid_t)pid, start_usec))
			continue;
		if (symbolizer)
			need_ok(phd_symbolizer_add_process(symbolizer, (pid_t)pid));
		else
			symbolizer = need(phd_symbolizer_new(&names->elf_cache, (pid_t)pid));
	}
	sd_bus_message_rewind(reply, true);
	return symbolizer;
}

bool target_code_read(struct target_code *code, struct names *names, pid_t pid,
		      sd_bus_message *reply)
{
	if (strncmp(sd_bus_message_get_signature(reply, true), CODE_SIGNATURE,
		    strlen(CODE_SIGNATURE)) != 0)
		return false;

	code->symbolizer = read_processes(names, reply);
	if (!code->symbolizer)
		return false;

	phd_symbolizer_refresh(code->symbolizer);
	sd_bus_message_skip(reply, "t");
	code->samples = read_samples(reply, pid);
	read_mappings(reply, code->symbolizer);
	read_stacks(reply, code->samples);
	return phd_symbolizer_take(code->symbolizer, &earlier_program) >= 0;
}

void target_code_release_at(struct target_code *code)
{
	if (code->symbolizer)
		phd_symbolizer_free(code->symbolizer);
	free(code->samples);
}

struct phase_names *names_of_reply(struct names *names, pid_t pid, sd_bus_message *reply)
{
	PHD_AUTO(target_code_release) struct target_code code = { 0 };

	return target_code_read(&code, names, pid, reply)
		       ? phase_samples_symbolize(code.samples, code.symbolizer)
		       : NULL;
}

/* Returns NULL if the call fails. */
static sd_bus_message *call(const struct client *client, const struct target *target,
			    const char *method)
{
	sd_bus_message *reply = NULL;

	sd_bus_call_method(client->bus, PHD_BUS_NAME, target->path, PHD_BUS_TARGET, method, NULL,
			   &reply, "");
	return reply;
}

static bool waits_for_memory(const struct target *target)
{
	for (size_t i = 0; i < target->phases.count; i++)
		if (memory_is_notable(&target->phases.items[i]))
			return true;
	return false;
}

struct phase_names *names_of_target(struct names *names, const struct client *client,
				    const struct target *target)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *all = call(client, target, NAMES_METHOD);
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *waits = NULL;
	PHD_AUTO(target_code_release) struct target_code code = { 0 };
	struct phase_names *found = all ? names_of_reply(names, (pid_t)target->pid, all) : NULL;

	if (found && waits_for_memory(target))
		waits = call(client, target, "ListMemoryWaits");
	if (waits && target_code_read(&code, names, (pid_t)target->pid, waits)) {
		phase_names_free(found->waits);
		found->waits = phase_samples_rank_by_share(code.samples, code.symbolizer);
	}
	return found;
}
