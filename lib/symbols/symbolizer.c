/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/symbolizer.h"

#include <fnmatch.h>
#include <string.h>

#include "proc/process.h"
#include "record/code-map.h"
#include "record/code-pool.h"
#include "symbols/file.h"
#include "symbols/imported-symbols.h"
#include "symbols/package.h"
#include "symbols/perf-map.h"
#include "symbols/process-list.h"
#include "symbols/script-name.h"
#include "symbols/vdso.h"

#define PYTHON_LOOP "_PyEval_EvalFrameDefault"

enum {
	PAGE_BYTES = 4096
};

/* A module's file, which is opened when it is first needed */
struct module_file {
	struct phd_elf_cache_entry *entry;
	bool searched;
};

struct phd_symbolizer {
	struct phd_elf_cache *elf_cache;
	struct phd_code_map code_map;
	struct phd_imported_symbols imported_symbols;
	struct phd_kernel_identity kernel;
	struct phd_process_list processes; /* empty for a trace */
	struct phd_process_list recorded;  /* of a perf.data: those whose JIT maps are in /tmp */
	bool in_container;		   /* a later member has had a root that is not ours */
	struct phd_symbol_table jit;	   /* of a trace */
	struct phd_string_table script_names;
	struct module_file *files; /* by the module's index */
	unsigned int file_count;
};

struct phd_symbolizer *phd_symbolizer_new(struct phd_elf_cache *elf_cache, pid_t live_pid)
{
	PHD_AUTO(free) struct phd_symbolizer *symbolizer = calloc(1, sizeof(*symbolizer));

	if (!symbolizer || (live_pid && phd_process_list_add(&symbolizer->processes, live_pid) < 0))
		return NULL;

	symbolizer->elf_cache = elf_cache;
	if (live_pid)
		symbolizer->kernel = *phd_kernel_identify(&elf_cache->kernel);
	return PHD_TAKE(symbolizer);
}

void phd_symbolizer_free(struct phd_symbolizer *symbolizer)
{
	for (unsigned int i = 0; i < symbolizer->file_count; i++)
		phd_elf_cache_put(symbolizer->files[i].entry);
	free(symbolizer->files);
	phd_symbol_table_release(&symbolizer->jit);
	phd_string_table_release(&symbolizer->script_names);
	phd_process_list_release(&symbolizer->processes);
	phd_process_list_release(&symbolizer->recorded);
	phd_imported_symbols_release(&symbolizer->imported_symbols);
	phd_code_map_release(&symbolizer->code_map);
	free(symbolizer);
}

static int take_symbol(struct phd_symbolizer *symbolizer, const struct phd_record *record)
{
	struct phd_symbol symbol = record->symbol;
	bool kernel = symbol.address >> 63;

	if (phd_code_map_take(&symbolizer->code_map, record) < 0)
		return -ENOMEM;
	if (!kernel)
		symbol.address = phd_code_map_translate(&symbolizer->code_map, symbol.address);
	return phd_imported_symbols_add(&symbolizer->imported_symbols,
					kernel ? 0 : symbolizer->code_map.image, &symbol);
}

static int take_code(struct phd_symbolizer *symbolizer, const struct phd_record *record)
{
	const struct phd_mapping *mapping = &record->mapping;

	switch (record->kind) {
	case PHD_RECORD_SYMBOL:
		return take_symbol(symbolizer, record);
	case PHD_RECORD_EXEC:
		phd_symbol_table_release(&symbolizer->jit);
		return phd_code_map_take(&symbolizer->code_map, record);
	case PHD_RECORD_MAPPING:
		if (strcmp(mapping->path, PHD_PERF_MAP_PATH) == 0)
			return phd_process_list_add_recorded(
				&symbolizer->recorded, (pid_t)mapping->start, mapping->offset);
		if (strncmp(mapping->path, PHD_JIT_PREFIX, strlen(PHD_JIT_PREFIX)) == 0)
			return phd_symbol_table_add(&symbolizer->jit, mapping->start,
						    mapping->length,
						    mapping->path + strlen(PHD_JIT_PREFIX));
		return phd_kernel_identity_take(&symbolizer->kernel, mapping)
			       ? 0
			       : phd_code_map_take(&symbolizer->code_map, record);
	default:
		return 0;
	}
}

int phd_symbolizer_add_process(struct phd_symbolizer *symbolizer, pid_t pid)
{
	return phd_process_list_add(&symbolizer->processes, pid);
}

void phd_symbolizer_refresh(struct phd_symbolizer *symbolizer)
{
	phd_process_list_refresh(&symbolizer->processes);
}

bool phd_symbolizer_has_code(const struct phd_symbolizer *symbolizer)
{
	return symbolizer->code_map.places.module_count || symbolizer->imported_symbols.entries;
}

bool phd_symbolizer_has_file(const struct phd_symbolizer *symbolizer, const char *start)
{
	const struct phd_space *places = &symbolizer->code_map.places;

	for (unsigned int i = 0; i < places->module_count; i++)
		if (strncmp(basename(places->modules[i]->path), start, strlen(start)) == 0)
			return true;
	return false;
}

const char *phd_symbolizer_debug_package(struct phd_symbolizer *symbolizer, const char *file)
{
	for (unsigned int i = 0; i < symbolizer->file_count; i++) {
		struct phd_elf_cache_entry *entry = symbolizer->files[i].entry;
		struct stat installed;

		/* A container's file may have the path of one of ours. */
		if (!entry || stat(file, &installed) < 0 ||
		    !phd_file_is_same(&installed, &entry->status))
			continue;
		if (!entry->debug_package)
			entry->debug_package = phd_package_of_symbols(file) ?: strdup("");
		return entry->debug_package && *entry->debug_package ? entry->debug_package : NULL;
	}
	return NULL;
}

/* Drops the reference if the file is not the one that ran. */
static struct phd_elf_cache_entry *check_build(struct phd_elf_cache_entry *entry,
					       const struct phd_module *module)
{
	if (!entry ||
	    !phd_binary_is_other_build(entry->binary, module->build_id, module->build_id_size))
		return entry;
	phd_elf_cache_put(entry);
	return NULL;
}

static struct phd_elf_cache_entry *get_file(struct phd_symbolizer *symbolizer,
					    const struct phd_module *module, const char *root,
					    const char *path)
{
	return check_build(phd_elf_cache_get(symbolizer->elf_cache, root, path), module);
}

/* A server often runs on after an upgrade has replaced its program. */
static struct phd_elf_cache_entry *get_running_program(struct phd_symbolizer *symbolizer,
						       const struct phd_module *module, pid_t pid)
{
	char exe[32], target[PATH_MAX] = "";

	snprintf(exe, sizeof(exe), "/proc/%d/exe", phd_live_thread(pid));
	if (readlink(exe, target, sizeof(target) - 1) < 0 ||
	    (!module->build_id_size && strcmp(target, module->path) != 0))
		return NULL;
	return get_file(symbolizer, module, "", exe);
}

/* Only a build id can show that a file outside the first process's root is the one that ran. */
static struct phd_elf_cache_entry *search_file(struct phd_symbolizer *symbolizer,
					       const struct phd_module *module)
{
	const struct phd_listed_process *processes = symbolizer->processes.items;
	size_t count = symbolizer->processes.count;
	const char *first_root = count ? processes->root.prefix : "";
	struct phd_elf_cache_entry *entry = get_file(symbolizer, module, first_root, module->path);

	if (!entry && module->build_id_size && *first_root)
		entry = get_file(symbolizer, module, "", module->path);
	for (size_t i = 1; i < count && !entry && module->build_id_size; i++)
		if (*processes[i].root.prefix)
			entry = get_file(symbolizer, module, processes[i].root.prefix,
					 module->path);
	for (size_t i = 0; i < count && !entry; i++)
		entry = get_running_program(symbolizer, module, processes[i].root.pid);
	return entry
		       ?: check_build(phd_elf_cache_get_copy(symbolizer->elf_cache,
							     module->build_id,
							     module->build_id_size),
				      module);
}

static struct phd_elf_cache_entry *file_of(struct phd_symbolizer *symbolizer,
					   const struct phd_module *module)
{
	while (symbolizer->file_count <= module->index)
		if (PHD_APPEND(symbolizer->files, symbolizer->file_count, 0) < 0)
			return NULL;
	if (!symbolizer->files[module->index].searched)
		symbolizer->files[module->index] =
			(struct module_file){ search_file(symbolizer, module), true };
	return symbolizer->files[module->index].entry;
}

/* A container's files go with it, and a group can outlive it. So they are opened at once. Only a
 * `new_root` may hold those that were not found before. */
static void open_files(struct phd_symbolizer *symbolizer, bool new_root)
{
	const struct phd_space *places = &symbolizer->code_map.places;

	for (unsigned int i = 0; i < symbolizer->file_count && new_root; i++)
		symbolizer->files[i].searched = symbolizer->files[i].entry;
	for (unsigned int i = 0; i < places->module_count; i++)
		if (*places->modules[i]->path == '/' &&
		    !phd_module_is_anonymous(places->modules[i]))
			file_of(symbolizer, places->modules[i]);
}

int phd_symbolizer_take(struct phd_symbolizer *symbolizer, const struct phd_record *record)
{
	int r = take_code(symbolizer, record);

	if (r == 0 && symbolizer->processes.count)
		r = phd_process_list_take(&symbolizer->processes, record);
	if (r < 0)
		return r;

	symbolizer->in_container |= r;
	if (r || (symbolizer->in_container && record->kind == PHD_RECORD_MAPPING))
		open_files(symbolizer, r);
	return 0;
}

/* Without a build id, a file that was written after the sample may be another build. */
static bool is_newer(const struct phd_symbolizer *symbolizer,
		     const struct phd_elf_cache_entry *entry,
		     const struct phd_weighted_sample *sample)
{
	return symbolizer->kernel.wall_nsec &&
	       phd_file_changed_after(&entry->status,
				      (int64_t)(sample->time_nsec + symbolizer->kernel.wall_nsec));
}

static struct phd_name name_in_file(struct phd_symbolizer *symbolizer,
				    const struct phd_weighted_sample *sample,
				    struct phd_place place)
{
	struct phd_name name = { "", place.module->path, place.offset / PAGE_BYTES * PAGE_BYTES,
				 true, PHD_LACKS_FILE };
	struct phd_elf_cache_entry *entry = file_of(symbolizer, place.module);
	const struct phd_function *function;
	uint64_t address, start;

	if (!entry || (!place.module->build_id_size && is_newer(symbolizer, entry, sample)) ||
	    !phd_binary_address_of(entry->binary, place.offset, &address))
		return name;

	function = phd_functions_find(phd_binary_functions(entry->binary), address);
	if (function)
		return (struct phd_name){ function->name, name.file };
	name.lack = phd_binary_functions(entry->binary)->stripped ? PHD_LACKS_SYMBOLS
								  : PHD_LACKS_NOTHING;
	if (phd_binary_frame_start(entry->binary, address, &start) &&
	    address - start <= place.offset)
		name.offset = place.offset - (address - start);
	return name;
}

/* A 32-bit process has another vDSO. */
static const char *name_in_vdso(struct phd_symbolizer *symbolizer, uint64_t address,
				struct phd_place place)
{
	struct phd_elf_cache *cache = symbolizer->elf_cache;
	const struct phd_module *module = place.module;

	if (strcmp(module->path, PHD_VDSO_PATH) != 0 ||
	    address % (UINT64_C(1) << PHD_LAYER_SHIFT) <= UINT32_MAX ||
	    !(module->build_id_size || phd_kernel_is_running(&cache->kernel, &symbolizer->kernel)))
		return NULL;

	cache->vdso = cache->vdso ?: phd_vdso_open();
	if (!cache->vdso ||
	    phd_binary_is_other_build(cache->vdso, module->build_id, module->build_id_size))
		return NULL;
	return phd_vdso_find(cache->vdso, place.offset);
}

static bool has_jit_symbols(struct phd_symbolizer *symbolizer)
{
	return symbolizer->jit.count || phd_process_list_has_jit(&symbolizer->processes) ||
	       phd_process_list_has_jit(&symbolizer->recorded);
}

static const char *find_jit_symbol(struct phd_symbolizer *symbolizer, uint64_t address)
{
	if (symbolizer->processes.count)
		return phd_process_list_find_jit(&symbolizer->processes, address);
	return phd_symbol_table_find(&symbolizer->jit, address)
		       ?: phd_process_list_find_jit(&symbolizer->recorded, address);
}

/* NULL if it is empty, or when out of memory. */
static const char *keep_text(struct phd_symbolizer *symbolizer, struct phd_span text)
{
	uint32_t number;

	if (text.at == text.end ||
	    phd_string_table_intern(&symbolizer->script_names, text, &number) < 0)
		return NULL;
	return phd_string_table_get(&symbolizer->script_names, number);
}

static struct phd_name name_jit_entry(struct phd_symbolizer *symbolizer, const char *entry)
{
	struct phd_script_name name =
		phd_script_name_parse(entry, phd_symbolizer_has_file(symbolizer, "libjvm.so"));

	return (struct phd_name){ keep_text(symbolizer, name.function) ?: entry,
				  keep_text(symbolizer, name.file) ?: PHD_JIT_FILE,
				  .jit = name.is_stub ? PHD_JIT_STUB : PHD_JIT_SCRIPT };
}

static struct phd_name name_user_code(struct phd_symbolizer *symbolizer,
				      const struct phd_weighted_sample *sample,
				      const struct phd_symbol *imported, bool current)
{
	struct phd_place place = phd_space_find(&symbolizer->code_map.places, sample->address);
	struct phd_name name = { "", imported->path };
	const char *jit_symbol;
	uint64_t address;

	if (place.module && phd_module_is_anonymous(place.module))
		name = (struct phd_name){ "", PHD_JIT_FILE, .lack = PHD_LACKS_PERF_MAP };
	else if (place.module && *place.module->path == '/')
		name = name_in_file(symbolizer, sample, place);
	else if (place.module)
		name = (struct phd_name){ name_in_vdso(symbolizer, sample->address, place) ?: "",
					  place.module->path };
	else if (*imported->path)
		name.lack = PHD_LACKS_IMPORTED;
	else if (phd_code_in_image(sample->address) == PHD_POOL_UNKNOWN)
		name.lack = PHD_LACKS_MAPPING;

	if (strcmp(name.function, PYTHON_LOOP) == 0 && !has_jit_symbols(symbolizer))
		name.lack = PHD_LACKS_SCRIPT;

	/* Some JITs keep their code in a memfd or a deleted file. */
	if (*name.function || !current ||
	    !phd_code_map_locate(&symbolizer->code_map, sample->address, &address))
		return name;
	jit_symbol = find_jit_symbol(symbolizer, address % (UINT64_C(1) << PHD_LAYER_SHIFT));
	return jit_symbol ? name_jit_entry(symbolizer, jit_symbol) : name;
}

static struct phd_name name_kernel_code(struct phd_symbolizer *symbolizer, uint64_t address)
{
	const char *function =
		phd_kernel_find(&symbolizer->elf_cache->kernel, &symbolizer->kernel, address);

	return (struct phd_name){ function ?: "", PHD_KERNEL_FILE,
				  .lack = function ? PHD_LACKS_NOTHING : PHD_LACKS_KERNEL };
}

struct phd_name phd_symbolizer_name(struct phd_symbolizer *symbolizer,
				    const struct phd_weighted_sample *sample)
{
	bool kernel = phd_weighted_sample_is_kernel(sample);
	uint64_t address = sample->address, image = 0;
	struct phd_symbol imported;

	if (!kernel &&
	    !phd_code_map_image(&symbolizer->code_map, address, sample->time_nsec, &image))
		return (struct phd_name){ "", "" };

	imported = phd_imported_symbols_find(&symbolizer->imported_symbols, image, address);
	if (*imported.name && fnmatch("/tmp/perf-*.map", imported.path, 0) == 0)
		return name_jit_entry(symbolizer, imported.name);
	if (*imported.name)
		return (struct phd_name){ imported.name, kernel ? PHD_KERNEL_FILE : imported.path };
	if (kernel)
		return name_kernel_code(symbolizer, address);
	return name_user_code(symbolizer, sample, &imported, image == symbolizer->code_map.image);
}
