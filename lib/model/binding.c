/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/binding.h"

#include <errno.h>
#include <string.h>

#include "model/build.h"

struct phd_bound_file {
	struct phd_build build;
	uint16_t zone; /* 0 until its first mapping */
	bool stale;    /* it is another build than the model's */
	bool checked;  /* since the last exec */
};

void phd_binding_release(struct phd_binding *binding)
{
	phd_space_release(&binding->space);
	free(binding->files.items);
}

static bool is_essential(const struct phd_trained_model *model, unsigned int zone)
{
	const struct phd_interval_classifier *classifier = model->classifier;

	for (unsigned int i = 0; classifier && i < classifier->mixture.dimensions; i++)
		if (phd_key_grain(classifier->features[i]) != PHD_FEATURE_COUNTER &&
		    phd_site_zone(phd_key_address(classifier->features[i])) == zone)
			return true;
	/* A model that is still to be trained needs every file. */
	return zone == PHD_ZONE_FILES || !model->profiles.count ||
	       phd_model_depends_on(model, zone);
}

static bool is_notable(const struct phd_trained_model *model, unsigned int zone)
{
	for (unsigned int profile = 1; profile <= model->profiles.count; profile++)
		if (phd_model_zone_share(model, zone, profile) >= PHD_NOTABLE_SHARE)
			return true;
	return false;
}

static int report_other_build(struct phd_binding *binding, const struct phd_bound_file *file,
			      struct phd_error *error)
{
	const struct phd_build *known = &binding->model->files[file->zone - PHD_ZONE_FILES];
	char ours[PHD_BUILD_TEXT_MAX], theirs[PHD_BUILD_TEXT_MAX];

	phd_build_describe(known, &file->build, ours);
	phd_build_describe(&file->build, known, theirs);
	if (is_essential(binding->model, file->zone)) {
		binding->refused = true;
		binding->runs_program = false;
		return phd_error_set(error, -ENOEXEC,
				     "the model is for another build of %s (%s, not %s); train it "
				     "on recordings of this one",
				     known->name, ours, theirs);
	}
	if (!is_notable(binding->model, file->zone))
		return 0;

	phd_error_format(error, 0,
			 "the model knows another build of %s (%s, not %s), so it heeds only how "
			 "much time is spent there; train it again to restore the detail",
			 known->name, ours, theirs);
	return 1;
}

static void identify_file(const struct phd_trained_model *model, const struct phd_mapping *mapping,
			  struct phd_bound_file *file)
{
	enum phd_build_match match;
	unsigned int position = 0;

	*file = (struct phd_bound_file){ .zone = PHD_ZONE_GENERATED };
	if (!phd_build_of(mapping, &file->build))
		return;

	match = phd_build_find(model->files, model->file_count, &file->build, &position);
	file->zone = match == PHD_BUILD_UNRELATED ? PHD_ZONE_FOREIGN : PHD_ZONE_FILES + position;
	file->stale = match == PHD_BUILD_OTHER;
}

/* In a group, a wrapper may have mapped the program's libraries before the program came. */
static int check_mapped_files(struct phd_binding *binding, struct phd_error *error)
{
	const struct phd_regions *regions = &binding->space.regions;
	int warned = 0;

	for (unsigned int i = 0; i < regions->count; i++) {
		struct phd_bound_file *file =
			&binding->files.items[regions->items[i].place.module->index];
		int r = file->stale && !file->checked ? report_other_build(binding, file, error)
						      : 0;

		if (r < 0)
			return r;
		file->checked = true;
		warned |= r;
	}
	return warned;
}

static int take_mapping(struct phd_binding *binding, const struct phd_mapping *mapping,
			struct phd_error *error)
{
	const struct phd_module *module = phd_space_find(&binding->space, mapping->start).module;
	struct phd_bound_file *file;

	while (binding->files.count < binding->space.module_count)
		if (PHD_LIST_APPEND(&binding->files, (struct phd_bound_file){ 0 }) < 0)
			return phd_error_set(error, -ENOMEM, "%m");

	/* A space that is full leaves the mapping out. */
	if (!module || strcmp(module->path, mapping->path) != 0)
		return 0;

	file = &binding->files.items[module->index];
	/* A module also takes in the mappings of its path that tell no id. */
	if (!file->zone ||
	    (file->zone != PHD_ZONE_GENERATED && mapping->build_id_size != file->build.id_size))
		identify_file(binding->model, mapping, file);
	if (file->checked || binding->refused ||
	    !(binding->runs_program || file->zone == PHD_ZONE_FILES))
		return 0;

	file->checked = true;
	if (file->stale)
		return report_other_build(binding, file, error);
	if (binding->runs_program)
		return 0;

	binding->runs_program = binding->ran_program = true;
	return check_mapped_files(binding, error);
}

/* Once an upgrade has deleted a file that is mapped, the process's list shows the same mapping
 * under another path, and its id can no longer be read. */
static bool is_known_but_deleted(const struct phd_binding *binding,
				 const struct phd_mapping *mapping)
{
	struct phd_place place = phd_space_find(&binding->space, mapping->start);

	return place.module && !mapping->build_id_size && place.offset == mapping->offset &&
	       phd_path_is_deleted(mapping->path, place.module->path);
}

int phd_binding_take(struct phd_binding *binding, const struct phd_record *record,
		     struct phd_error *error)
{
	if (record->kind == PHD_RECORD_MAPPING && is_known_but_deleted(binding, &record->mapping))
		return 0;
	if (phd_space_take(&binding->space, record) < 0)
		return phd_error_set(error, -ENOMEM, "%m");
	if (record->kind == PHD_RECORD_EXEC) {
		binding->runs_program = binding->refused = false;
		for (size_t i = 0; i < binding->files.count; i++)
			binding->files.items[i].checked = false;
	}
	return record->kind == PHD_RECORD_MAPPING ? take_mapping(binding, &record->mapping, error)
						  : 0;
}

uint64_t phd_binding_locate(struct phd_binding *binding, const struct phd_sample *sample)
{
	uint64_t address = sample->address;
	struct phd_place place = { 0 };
	const struct phd_bound_file *file;

	if (!sample->kernel)
		place = phd_space_find(&binding->space, address);
	file = place.module ? &binding->files.items[place.module->index] : NULL;

	if (!file || file->zone <= PHD_ZONE_GENERATED)
		return phd_site(sample->kernel ? PHD_ZONE_KERNEL : PHD_ZONE_GENERATED,
				phd_recent_add(&binding->recents[sample->kernel], address));
	if (file->zone == PHD_ZONE_FOREIGN)
		return phd_site(file->zone, 0);
	return phd_site(file->zone, file->stale ? PHD_SITE_ANYWHERE : place.offset);
}

int phd_binding_error_no_mappings(struct phd_error *error)
{
	return phd_error_set(error, -ENODATA,
			     "a model needs samples of code and the files that it is in; use "
			     "`phasectl record`, or `perf script --show-mmap-events`");
}

int phd_binding_error_other_program(const struct phd_trained_model *model, const char *subject,
				    struct phd_error *error)
{
	return phd_error_set(error, -ENOEXEC, "the model is for %s, which %s", model->files[0].name,
			     subject);
}
