/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libdw finds the rules of each frame, and they are applied here to the stack pointer, the frame
 * pointer and the return address, which is all that compilers' rules depend on. libdwfl would copy
 * every register to the heap. Code without rules, as from a JIT, is left by its frame pointer. */
#include "symbols/unwinder.h"

#include <dwarf.h>
#include <stdlib.h>

#include "symbols/frame-tables.h"

/* DWARF's numbers for the registers */
#ifdef __aarch64__
enum {
	FP = 29,
	LINK = 30,
	SP = 31
};
/* Pointer authentication signs a return address in its high bits. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
#else
enum {
	FP = 6,
	SP = 7,
	LINK = -1
};
#define ADDRESS_MASK UINT64_MAX
#endif

#define WORD sizeof(uint64_t)

struct unwinder {
	struct phd_unwinder public;
	struct phd_frame_tables tables;
};

/* It holds registers, so it is wiped after use. */
struct walk {
	const struct phd_stack_dump *dump;
	struct phd_frame frame, caller;
	uint64_t cfa; /* the canonical frame address: the stack pointer before the call */
};

static bool add_register(const struct walk *walk, uint64_t number, uint64_t offset, uint64_t *ret)
{
	*ret = (number == SP ? walk->frame.sp : walk->frame.fp) + offset;
	return number == SP || number == FP;
}

static bool apply(const struct walk *walk, const Dwarf_Op *op, uint64_t *value)
{
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		*value = walk->cfa;
		return true;
	case DW_OP_plus_uconst:
		*value += op->number;
		return true;
	case DW_OP_deref:
		return phd_stack_dump_read(walk->dump, *value, value);
	case DW_OP_bregx:
		return add_register(walk, op->number, op->number2, value);
	case DW_OP_breg0 ... DW_OP_breg31:
		return add_register(walk, op->atom - DW_OP_breg0, op->number, value);
	default:
		return false;
	}
}

static bool evaluate(const struct walk *walk, const Dwarf_Op *ops, size_t count, uint64_t *ret)
{
	for (size_t i = 0; i < count; i++)
		if (!apply(walk, &ops[i], ret))
			return false;
	return count;
}

/* Returns 1 with the value that the frame has saved, 0 if it has saved none, and -1 if that is not
 * in the dump. */
static int restore(const struct walk *walk, Dwarf_Frame *rules, int number, uint64_t *ret)
{
	Dwarf_Op memory[3], *ops;
	uint64_t address = 0;
	size_t count;

	if (dwarf_frame_register(rules, number, memory, &ops, &count) < 0)
		return -1;
	if (!count)
		return 0;
	return evaluate(walk, ops, count, &address) && phd_stack_dump_read(walk->dump, address, ret)
		       ? 1
		       : -1;
}

static bool step_by_rules(struct walk *walk, Dwarf_Frame *rules)
{
	int return_address = dwarf_frame_info(rules, NULL, NULL, NULL);
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(rules, &ops, &count) < 0 || !evaluate(walk, ops, count, &walk->cfa))
		return false;

	/* An epilogue's rules still name the slot from which it has popped the frame pointer. */
	walk->caller = (struct phd_frame){ walk->frame.link, walk->cfa, walk->frame.fp };
	restore(walk, rules, FP, &walk->caller.fp);
	return restore(walk, rules, return_address, &walk->caller.ip) >= 0;
}

static struct phd_place find_code(const struct walk *walk, uint64_t address)
{
	return walk->dump->code.find(walk->dump->code.userdata, address);
}

/* Tries a frame that ends with a frame pointer and a return address, at `address`. */
static bool step_by_record(struct walk *walk, uint64_t address)
{
	walk->caller = (struct phd_frame){ .sp = address + 2 * WORD };
	return address >= walk->frame.sp &&
	       phd_stack_dump_read(walk->dump, address, &walk->caller.fp) &&
	       phd_stack_dump_read(walk->dump, address + WORD, &walk->caller.ip) &&
	       find_code(walk, (walk->caller.ip & ADDRESS_MASK) - 1).module;
}

/* A stub that only aligns the stack and makes a call, as Python's perf trampolines do on x86-64 */
static bool step_over_stub(struct walk *walk)
{
	bool found = LINK < 0 && step_by_record(walk, walk->frame.sp);

	walk->caller.fp = walk->frame.fp;
	return found;
}

/* `place` is that of the frame's code. */
static bool step(struct unwinder *unwinder, struct walk *walk, struct phd_place place)
{
	PHD_AUTO(free)
	Dwarf_Frame *rules = phd_frame_tables_find(&unwinder->tables, walk->dump->pid, place);

	if (rules)
		return step_by_rules(walk, rules);
	return step_by_record(walk, walk->frame.fp) ||
	       (phd_module_is_anonymous(place.module) && step_over_stub(walk));
}

static unsigned int unwind(struct phd_unwinder *public, const struct phd_stack_dump *dump,
			   uint64_t *ret, unsigned int most)
{
	struct walk walk = { dump, dump->top };
	struct phd_place place = find_code(&walk, walk.frame.ip);
	unsigned int count = 0;

	while (count < most && place.module && step((struct unwinder *)public, &walk, place) &&
	       walk.caller.sp >= walk.frame.sp) {
		walk.frame = walk.caller;
		walk.frame.ip = (walk.frame.ip & ADDRESS_MASK) - 1;
		place = find_code(&walk, walk.frame.ip);
		if (place.module)
			ret[count++] = walk.frame.ip;
	}
	explicit_bzero(&walk, sizeof(walk));
	explicit_bzero(&place, sizeof(place));
	return count;
}

struct phd_unwinder *phd_unwinder_new(void)
{
	struct unwinder *unwinder = calloc(1, sizeof(*unwinder));

	if (!unwinder)
		return NULL;
	unwinder->public.unwind = unwind;
	return &unwinder->public;
}

void phd_unwinder_free(struct phd_unwinder *unwinder)
{
	phd_frame_tables_release(&((struct unwinder *)unwinder)->tables);
	free(unwinder);
}
