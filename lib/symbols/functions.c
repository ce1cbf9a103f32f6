/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/functions.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/list.h"
#include "base/radix-sort.h"
#include "symbols/elf-file.h"

struct symbol {
	uint64_t address, size;
	const char *name;
	uint64_t limit; /* the end of its section */
	uint8_t binding;
	bool plt;
};

struct table {
	Elf *elf;
	Elf_Data *data;
	size_t strings, count;
};

static struct table find_table(Elf *elf, GElf_Word type)
{
	struct table table = { elf };

	table.data = phd_elf_find_table(elf, type, &table.strings);
	if (table.data)
		table.count = table.data->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
	return table;
}

static bool read_symbol(const struct table *table, size_t index, bool thumb, struct symbol *ret)
{
	GElf_Shdr section;
	GElf_Sym raw;

	if (!gelf_getsym(table->data, index, &raw) ||
	    (GELF_ST_TYPE(raw.st_info) != STT_FUNC && GELF_ST_TYPE(raw.st_info) != STT_GNU_IFUNC) ||
	    !gelf_getshdr(elf_getscn(table->elf, raw.st_shndx), &section))
		return false;

	*ret = (struct symbol){
		.name = elf_strptr(table->elf, table->strings, raw.st_name),
		.address = raw.st_value & ~(uint64_t)thumb,
		.size = raw.st_size,
		.limit = section.sh_addr + section.sh_size,
		.binding = GELF_ST_BIND(raw.st_info),
	};
	return ret->name && *ret->name && ret->address >= section.sh_addr &&
	       ret->address < ret->limit;
}

/* Lower is better. People know the exported name of a function, and not an alias like __libc_x. */
static size_t alias_rank(const struct symbol *symbol)
{
	return (symbol->binding == STB_LOCAL ? 1U << 24 : 0) + (strspn(symbol->name, "_") << 16) +
	       (symbol->binding == STB_WEAK ? 1U << 15 : 0) + strnlen(symbol->name, 1U << 14);
}

static int compare_aliases(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return PHD_COMPARE(b->plt, a->plt) ?: PHD_COMPARE(alias_rank(a), alias_rank(b)) ?: strcmp(a->name, b->name);
}

static int sort_symbols(struct symbol *symbols, size_t count)
{
	int r = phd_radix_sort(symbols, count, sizeof(*symbols));

	for (size_t first = 0, end = 1; r >= 0 && first < count; first = end++) {
		while (end < count && symbols[end].address == symbols[first].address)
			end++;
		phd_sort(&symbols[first], end - first, sizeof(*symbols), compare_aliases);
	}
	return r;
}

/* Makes one function of the symbols at each address. Assembly often gives no size: such a symbol
 * reaches to the next, unless it is only a label inside a function. */
static void merge_aliases(struct phd_functions *functions, const struct symbol *symbols,
			  size_t count)
{
	uint64_t covered = 0;

	for (size_t first = 0, end; first < count; first = end) {
		const struct symbol *symbol = &symbols[first];
		struct phd_function *next = &functions->all[functions->count];
		uint64_t size = 0, room = symbol->limit - symbol->address;

		for (end = first; end < count && symbols[end].address == symbol->address; end++) {
			functions->names[end] = symbols[end].name;
			size = symbols[end].size > size ? symbols[end].size : size;
		}
		if (!size && symbol->address < covered)
			continue;

		if (functions->count && next[-1].size > symbol->address - next[-1].address)
			next[-1].size = symbol->address - next[-1].address;
		*next = (struct phd_function){
			.name = symbol->name,
			.address = symbol->address,
			.size = size && size < room ? size : room,
			.names = &functions->names[first],
			.name_count = end - first,
			.plt = symbol->plt,
		};
		covered = size ? next->address + next->size : 0;
		functions->count++;
	}
}

int phd_functions_read(struct phd_functions *functions, Elf *elf, Elf *debug, Elf *mini)
{
	struct table table = find_table(elf, SHT_SYMTAB), hidden = find_table(mini, SHT_SYMTAB);
	PHD_AUTO(free) struct symbol *symbols = NULL;
	size_t count = 0, most;
	GElf_Ehdr header;
	int r;

	if (!table.count)
		table = find_table(debug, SHT_SYMTAB);
	functions->stripped = !table.count && !hidden.count;
	if (!table.count)
		table = find_table(elf, SHT_DYNSYM);

	gelf_getehdr(elf, &header);
	r = phd_plt_read(&functions->plt, elf, header.e_machine);
	if (r < 0)
		return r;

	most = table.count + hidden.count + functions->plt.count + 1;
	symbols = calloc(most, sizeof(*symbols));
	functions->all = calloc(most, sizeof(*functions->all));
	functions->names = calloc(most, sizeof(*functions->names));
	if (!symbols || !functions->all || !functions->names)
		return -ENOMEM;

	for (size_t i = 0; i < table.count; i++)
		count += read_symbol(&table, i, header.e_machine == EM_ARM, &symbols[count]);
	for (size_t i = 0; i < hidden.count; i++)
		count += read_symbol(&hidden, i, header.e_machine == EM_ARM, &symbols[count]);
	for (size_t i = 0; i < functions->plt.count; i++) {
		const struct phd_plt_stub *stub = &functions->plt.stubs[i];

		symbols[count++] = (struct symbol){ stub->address, stub->size, stub->name,
						    stub->address + stub->size, .plt = true };
	}

	r = sort_symbols(symbols, count);
	if (r >= 0)
		merge_aliases(functions, symbols, count);
	return r;
}

void phd_functions_release(struct phd_functions *functions)
{
	phd_plt_release(&functions->plt);
	free(functions->names);
	free(functions->all);
}

static int compare_address(const void *key, const void *member)
{
	const struct phd_function *function = member;
	uint64_t address = *(const uint64_t *)key;

	return address < function->address ? -1 : address - function->address >= function->size;
}

const struct phd_function *phd_functions_find(const struct phd_functions *functions,
					      uint64_t address)
{
	return bsearch(&address, functions->all, functions->count, sizeof(*functions->all),
		       compare_address);
}
