# Never linked into the daemon or libphased
noinst_LIBRARIES += lib/libsymbols.a
lib_libsymbols_a_SOURCES = \
	lib/symbols/binary.c lib/symbols/binary.h \
	lib/symbols/debuginfod.c lib/symbols/debuginfod.h \
	lib/symbols/demangle.c lib/symbols/demangle.h \
	lib/symbols/elf-cache.c lib/symbols/elf-cache.h \
	lib/symbols/elf-file.c lib/symbols/elf-file.h \
	lib/symbols/file.c lib/symbols/file.h \
	lib/symbols/frame-tables.c lib/symbols/frame-tables.h \
	lib/symbols/functions.c lib/symbols/functions.h \
	lib/symbols/imported-symbols.c lib/symbols/imported-symbols.h \
	lib/symbols/kernel.c lib/symbols/kernel.h \
	lib/symbols/mini-debug-info.c lib/symbols/mini-debug-info.h \
	lib/symbols/package.c lib/symbols/package.h \
	lib/symbols/perf-map.c lib/symbols/perf-map.h \
	lib/symbols/plt.c lib/symbols/plt.h \
	lib/symbols/process-list.c lib/symbols/process-list.h \
	lib/symbols/process-root.c lib/symbols/process-root.h \
	lib/symbols/rank-callers.c lib/symbols/rank-callers.h \
	lib/symbols/rank-functions.c lib/symbols/rank-functions.h \
	lib/symbols/script-name.c lib/symbols/script-name.h \
	lib/symbols/unwinder.c lib/symbols/unwinder.h \
	lib/symbols/symbol-table.c lib/symbols/symbol-table.h \
	lib/symbols/vdso.c lib/symbols/vdso.h \
	lib/symbols/symbolizer.c lib/symbols/symbolizer.h
symbols_libraries = lib/libsymbols.a $(ELF_LIBS) $(IBERTY_LIBS)

TESTS += tests/programs/symbols.bats
unit_tests += tests/unit/binary.c tests/unit/rank-callers.c tests/unit/symbolizer.c
