/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/kernel.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <systemd/sd-id128.h>

#include "base/cleanup.h"
#include "base/thread.h"
#include "proc/clock.h"
#include "proc/elf-id.h"

#define BOOT_PATH "[boot]"
#define TEXT_PATH "[kernel.kallsyms]_text" /* as perf has it */

enum {
	/* kallsyms has no sizes, and unlisted code lies between the modules. */
	FUNCTION_BYTES_MAX = 1 << 16
};

/* The thread shares only `cancelled`. */
struct phd_kernel_preload {
	pthread_t thread;
	atomic_bool cancelled;
	struct phd_kernel kernel;
};

static void finish_preload(struct phd_kernel *kernel)
{
	PHD_AUTO(free) struct phd_kernel_preload *preload = PHD_TAKE(kernel->preload);

	pthread_join(preload->thread, NULL);
	kernel->symbols = preload->kernel.symbols;
	kernel->text_end = preload->kernel.text_end;
}

void phd_kernel_release(struct phd_kernel *kernel)
{
	if (kernel->preload) {
		kernel->preload->cancelled = true;
		finish_preload(kernel);
	}
	phd_symbol_table_release(&kernel->symbols);
}

static void read_build_id(uint8_t id[PHD_BUILD_ID_MAX])
{
	PHD_AUTO(close) int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	struct phd_mapping found = { 0 };

	phd_elf_read_notes(fd, 0, SIZE_MAX, &found);
	memcpy(id, found.build_id, found.build_id_size);
}

/* ADDRESS TYPE NAME [MODULE]. Without privilege every address reads as 0. Unless `all` is set, it
 * stops at the start of the text. */
static void read_symbols(struct phd_kernel *kernel, bool all, const atomic_bool *cancelled)
{
	PHD_AUTO(fclose) FILE *list = fopen("/proc/kallsyms", "re");
	PHD_AUTO(free) char *line = NULL;
	size_t size;

	while (list && getline(&line, &size, list) > 0) {
		char *rest;
		uint64_t address = strtoull(line, &rest, 16);
		const char *name = rest + strlen(" T ");

		if (cancelled && *cancelled)
			return;
		if (strlen(rest) <= strlen(" T ") || !strchr("TtWw", rest[1]))
			continue;
		rest[strcspn(rest, "\t\n")] = '\0';
		if (strcmp(name, "_text") == 0 ||
		    (strcmp(name, "_stext") == 0 && !kernel->identity.text))
			kernel->identity.text = address;
		if (strcmp(name, "_etext") == 0)
			kernel->text_end = address;

		if (!address || (all ? phd_symbol_table_add(&kernel->symbols, address,
							    FUNCTION_BYTES_MAX, name) < 0
				     : kernel->identity.text != 0))
			break;
	}
	phd_symbol_table_fix_ends(&kernel->symbols);
}

const struct phd_kernel_identity *phd_kernel_identify(struct phd_kernel *kernel)
{
	struct phd_kernel_identity *identity = &kernel->identity;
	sd_id128_t boot;

	identity->wall_nsec = (int64_t)(phd_clock_nsec(CLOCK_REALTIME) - phd_now_nsec());
	if (kernel->identified)
		return identity;

	kernel->identified = true;
	if (sd_id128_get_boot(&boot) >= 0)
		memcpy(identity->boot_id, boot.bytes, sizeof(boot.bytes));
	read_build_id(identity->build_id);
	read_symbols(kernel, false, NULL);
	return identity;
}

static void *run_preload(void *userdata)
{
	struct phd_kernel_preload *preload = userdata;

	read_symbols(&preload->kernel, true, &preload->cancelled);
	return NULL;
}

void phd_kernel_preload(struct phd_kernel *kernel)
{
	struct phd_kernel_preload *preload;

	if (kernel->loaded || kernel->preload)
		return;
	preload = calloc(1, sizeof(*preload));
	if (preload && phd_thread_start(&preload->thread, run_preload, preload))
		kernel->preload = preload;
	else
		free(preload);
}

static void load(struct phd_kernel *kernel)
{
	if (kernel->preload)
		finish_preload(kernel);
	else if (!kernel->loaded)
		read_symbols(kernel, true, NULL);
	kernel->loaded = true;
}

int phd_kernel_emit_identity(struct phd_kernel *kernel, const struct phd_record *start,
			     const struct phd_record_sink *sink, struct phd_error *error)
{
	const struct phd_kernel_identity *identity = phd_kernel_identify(kernel);
	struct phd_record record = { PHD_RECORD_MAPPING, start->pid,
				     .time_nsec = start->time_nsec };
	int r;

	record.mapping = (struct phd_mapping){ .offset = identity->wall_nsec,
					       .path = BOOT_PATH,
					       .build_id_size = sizeof(sd_id128_t) };
	memcpy(record.mapping.build_id, identity->boot_id, PHD_BUILD_ID_MAX);
	r = sink->take(sink->userdata, &record, error);

	/* The kernel's address defeats KASLR, so omit it unless the samples reveal it anyway. */
	if (r < 0 || !start->start.source->kernel)
		return r;

	record.mapping = (struct phd_mapping){ .start = identity->text,
					       .path = TEXT_PATH,
					       .build_id_size = PHD_BUILD_ID_MAX };
	memcpy(record.mapping.build_id, identity->build_id, PHD_BUILD_ID_MAX);
	return sink->take(sink->userdata, &record, error);
}

bool phd_kernel_identity_take(struct phd_kernel_identity *identity,
			      const struct phd_mapping *mapping)
{
	if (strcmp(mapping->path, BOOT_PATH) == 0) {
		memcpy(identity->boot_id, mapping->build_id, mapping->build_id_size);
		identity->wall_nsec = (int64_t)mapping->offset;
		return true;
	}
	if (strcmp(mapping->path, TEXT_PATH) != 0)
		return false;

	memcpy(identity->build_id, mapping->build_id, mapping->build_id_size);
	identity->text = mapping->start;
	return true;
}

static bool are_same(const uint8_t *id, const uint8_t *other)
{
	static const uint8_t unknown[PHD_BUILD_ID_MAX];

	return memcmp(id, other, PHD_BUILD_ID_MAX) == 0 &&
	       memcmp(id, unknown, PHD_BUILD_ID_MAX) != 0;
}

bool phd_kernel_is_running(struct phd_kernel *kernel, const struct phd_kernel_identity *traced)
{
	const struct phd_kernel_identity *running =
		kernel->identified ? &kernel->identity : phd_kernel_identify(kernel);

	return are_same(traced->boot_id, running->boot_id) ||
	       (traced->text && are_same(traced->build_id, running->build_id));
}

const char *phd_kernel_find(struct phd_kernel *kernel, const struct phd_kernel_identity *traced,
			    uint64_t address)
{
	const struct phd_kernel_identity *running = &kernel->identity;

	if (!phd_kernel_is_running(kernel, traced))
		return NULL;

	load(kernel);
	if (!are_same(traced->boot_id, running->boot_id)) {
		address += running->text - traced->text;
		if (address < running->text || address >= kernel->text_end)
			return NULL;
	}
	return phd_symbol_table_find(&kernel->symbols, address);
}
