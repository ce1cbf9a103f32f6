/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/perf-script/group.h"

#include "base/hash.h"
#include "base/units.h"
#include "trace/perf-script/line.h"

enum {
	/* Wherever a file is mapped, these low bits of its addresses stay the same. */
	PAGE_BITS = 12,
	/* Only an executable that has a fixed address lies this low. */
	FIXED_ADDRESS_BITS = 30,
};

struct phd_script_member {
	uint32_t pid;
	struct phd_regions view;
	UT_hash_handle hh;
};

static void member_free(struct phd_script_member *member)
{
	free(member->view.items);
	free(member);
}

void phd_script_group_release(struct phd_script_group *group)
{
	PHD_HASH_FREE(group->members, member_free);
	phd_code_pool_release(&group->pool);
}

static struct phd_script_member *find(const struct phd_script_group *group, uint32_t pid)
{
	struct phd_script_member *member;

	HASH_FIND(hh, group->members, &pid, sizeof(pid), member);
	assert(member);
	return member;
}

static int pass_on(struct phd_script_group *group, struct phd_record record)
{
	const struct phd_record_sink *sink = &group->import->listener->records;

	record.pid = group->pid;
	record.time_nsec = group->time_nsec = MAX(group->time_nsec, record.time_nsec);
	return sink->take(sink->userdata, &record, group->import->error);
}

static int take_start(struct phd_script_group *group, const struct phd_record *record)
{
	struct phd_script_member *member = calloc(1, sizeof(*member));

	if (member) {
		member->pid = record->pid;
		HASH_ADD(hh, group->members, pid, sizeof(member->pid), member);
	}
	if (!member || !member->hh.tbl) {
		free(member);
		return phd_error_set(group->import->error, -ENOMEM, "%m");
	}
	if (group->starts++)
		return 0;

	group->pid = record->pid;
	return pass_on(group, *record);
}

static int take_mapping(struct phd_script_group *group, struct phd_script_member *member,
			struct phd_record record)
{
	int r;

	if (record.mapping.start >> 63) {
		r = !group->has_kernel;
		group->has_kernel = true;
	} else if (!record.mapping.length) {
		r = 1;
	} else {
		r = phd_code_pool_add(&group->pool, &member->view, &record.mapping);
	}
	if (r < 0)
		return phd_error_set(group->import->error, r, "%m");
	return r ? pass_on(group, record) : 0;
}

/* The group takes a new name and new code only while its first process is its only one. */
static int take_exec(struct phd_script_group *group, struct phd_script_member *member,
		     const struct phd_record *record)
{
	member->view.count = 0;
	if (group->starts > 1)
		return 0;

	phd_code_pool_release(&group->pool);
	return pass_on(group, *record);
}

static int take_stack(struct phd_script_group *group, const struct phd_script_member *member,
		      struct phd_record record)
{
	uint64_t frames[PHD_STACK_DEPTH_MAX];

	for (unsigned int i = 0; i < record.stack.depth; i++) {
		frames[i] = record.stack.frames[i];
		phd_code_pool_translate(&group->pool, &member->view, &frames[i]);
	}
	record.stack.frames = frames;
	return pass_on(group, record);
}

static int take_member_record(struct phd_script_group *group, struct phd_script_member *member,
			      struct phd_record record)
{
	switch (record.kind) {
	case PHD_RECORD_SAMPLE:
		if (group->time_nsec > record.time_nsec + PHD_SEC)
			return phd_import_refuse(group->import,
						 "the time goes backwards from one process to the "
						 "next; group=yes needs one run, unsorted");
		phd_code_pool_translate(&group->pool, &member->view, &record.sample.address);
		return pass_on(group, record);
	case PHD_RECORD_SYMBOL:
		phd_code_pool_translate(&group->pool, &member->view, &record.symbol.address);
		return pass_on(group, record);
	case PHD_RECORD_STACK:
		return take_stack(group, member, record);
	case PHD_RECORD_MAPPING:
		return take_mapping(group, member, record);
	case PHD_RECORD_EXEC:
		return take_exec(group, member, &record);
	case PHD_RECORD_LOSS:
		/* Every process is told of it. */
		return member == group->members ? pass_on(group, record) : 0;
	case PHD_RECORD_END:
		HASH_DEL(group->members, member);
		member_free(member);
		return 0;
	default:
		return pass_on(group, record);
	}
}

int phd_script_group_take(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct phd_script_group *group = userdata;

	return record->kind == PHD_RECORD_START
		       ? take_start(group, record)
		       : take_member_record(group, find(group, record->pid), *record);
}

int phd_script_group_finish(struct phd_script_group *group)
{
	return group->starts ? pass_on(group, (struct phd_record){ PHD_RECORD_END }) : 0;
}

/* Without the offset in the file, each function gets a page of the file's range, and so does all
 * the code that has no symbol. */
uint64_t phd_script_group_address(const struct phd_script_group *group, uint32_t pid,
				  uint64_t address, struct phd_span code)
{
	struct phd_span symbol, file, after_file;
	uint64_t offset = address;

	if (phd_regions_find(&find(group, pid)->view, address))
		return address;

	phd_script_code_parse(code, &symbol, &file);
	if (phd_span_empty(file))
		return address;

	after_file = (struct phd_span){ file.end, code.end };
	if (!(phd_span_skip(&after_file, "+0x") && phd_span_take_hex(&after_file, &offset)) &&
	    address >> FIXED_ADDRESS_BITS)
		offset = phd_hash_mix(phd_span_hash(symbol)) << PAGE_BITS |
			 address % (1 << PAGE_BITS);
	return phd_script_file_range(file) | (uint32_t)offset;
}
