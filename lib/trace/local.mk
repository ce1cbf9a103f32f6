lib_libcore_a_SOURCES += \
	lib/trace/event-list.c lib/trace/event-list.h \
	lib/trace/import.c lib/trace/import.h \
	lib/trace/listener.h \
	lib/trace/lookahead.c lib/trace/lookahead.h \
	lib/trace/reader.c lib/trace/reader.h \
	lib/trace/rows.c lib/trace/rows.h \
	lib/trace/spool.c lib/trace/spool.h \
	lib/trace/unsupported.c lib/trace/unsupported.h \
	lib/trace/native/format.h \
	lib/trace/native/reader.c \
	lib/trace/native/writer.c lib/trace/native/writer.h \
	lib/trace/perf-data/chain.c \
	lib/trace/perf-data/fields.h \
	lib/trace/perf-data/header.c lib/trace/perf-data/header.h \
	lib/trace/perf-data/importer.c lib/trace/perf-data/importer.h \
	lib/trace/perf-data/queue.c lib/trace/perf-data/queue.h \
	lib/trace/perf-data/sample.c lib/trace/perf-data/sample.h \
	lib/trace/perf-data/side-band.c \
	lib/trace/perf-data/stream.c lib/trace/perf-data/stream.h \
	lib/trace/perf-data/threads.c lib/trace/perf-data/threads.h \
	lib/trace/perf-script/events.c \
	lib/trace/perf-script/group.c lib/trace/perf-script/group.h \
	lib/trace/perf-script/image.c lib/trace/perf-script/image.h \
	lib/trace/perf-script/importer.c \
	lib/trace/perf-script/line.c lib/trace/perf-script/line.h \
	lib/trace/perf-script/maps.c lib/trace/perf-script/maps.h \
	lib/trace/perf-script/script.h \
	lib/trace/perf-script/tasks.c lib/trace/perf-script/tasks.h \
	lib/trace/perf-stat/importer.c \
	lib/trace/perf-stat/line.c lib/trace/perf-stat/line.h \
	lib/trace/profile/simpoint.c \
	lib/trace/profile/symbol-list.c \
	lib/trace/table/columns.c lib/trace/table/columns.h \
	lib/trace/table/header.c lib/trace/table/header.h \
	lib/trace/table/importer.c \
	lib/trace/table/keys.c lib/trace/table/keys.h \
	lib/trace/table/titles.c lib/trace/table/titles.h \
	lib/trace/table/trends.c lib/trace/table/trends.h

transcript = tests/fuzz/transcript.c tests/fuzz/transcript.h
fuzz_target = tests/fuzz/target.c tests/fuzz/target.h $(transcript)

unit_tests += $(transcript) tests/unit/reading.c tests/unit/reading.h \
	tests/unit/native.c tests/unit/perf-script.c tests/unit/perf-script-group.c tests/unit/perf-stat.c \
	tests/unit/profiles.c tests/unit/reader.c tests/unit/table-import.c \
	tests/unit/table-layouts.c tests/unit/table-titles.c
TESTS += tests/programs/formats.bats tests/programs/perf-data.bats
EXTRA_DIST += tests/fuzz/seeds tests/fuzz/version-1.txt tests/fuzz/version-2.txt tests/measure-formats

check_PROGRAMS += tests/bin/transcribe tests/bin/mutate-traces
tests_bin_transcribe_SOURCES = tests/fuzz/transcribe.c $(transcript)
tests_bin_transcribe_LDADD = $(core_libraries)
tests_bin_mutate_traces_SOURCES = tests/fuzz/mutate.c $(fuzz_target)
tests_bin_mutate_traces_LDADD = $(symbols_libraries) $(core_libraries)

# `make fuzz` needs a build with clang's -fsanitize=fuzzer-no-link; see docs/development.md.
EXTRA_PROGRAMS += tests/bin/fuzz-traces
tests_bin_fuzz_traces_SOURCES = $(fuzz_target)
tests_bin_fuzz_traces_LDADD = $(symbols_libraries) $(core_libraries)
tests_bin_fuzz_traces_LDFLAGS = -fsanitize=fuzzer
CLEANFILES += tests/bin/fuzz-traces
FUZZ_SECONDS = 60

fuzz: tests/bin/fuzz-traces
	$(MKDIR_P) fuzz-corpus
	tests/bin/fuzz-traces -max_total_time=$(FUZZ_SECONDS) -max_len=2048 -timeout=5 \
		fuzz-corpus $(srcdir)/tests/fuzz/seeds $(srcdir)/tests/fuzz/label-seeds
