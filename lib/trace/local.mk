lib_libcore_a_SOURCES += \
	lib/trace/catalog.c lib/trace/catalog.h \
	lib/trace/cells.c lib/trace/cells.h \
	lib/trace/foreign.c lib/trace/foreign.h \
	lib/trace/hash.h \
	lib/trace/head.c lib/trace/head.h \
	lib/trace/import.c lib/trace/import.h \
	lib/trace/input.c lib/trace/input.h \
	lib/trace/native.c lib/trace/native.h \
	lib/trace/number.c lib/trace/number.h \
	lib/trace/perf-script-line.c lib/trace/perf-script-line.h \
	lib/trace/perf-script-tasks.c lib/trace/perf-script-tasks.h \
	lib/trace/perf-script.c \
	lib/trace/perf-stat-line.c lib/trace/perf-stat-line.h \
	lib/trace/perf-stat.c \
	lib/trace/reader.c lib/trace/reader.h \
	lib/trace/rows.c lib/trace/rows.h \
	lib/trace/simpoint.c \
	lib/trace/span.c lib/trace/span.h \
	lib/trace/symbols.c \
	lib/trace/table-column.c lib/trace/table-column.h \
	lib/trace/table-header.c lib/trace/table-header.h \
	lib/trace/table.c \
	lib/trace/writer.c lib/trace/writer.h
