lib_libcore_a_SOURCES += \
	lib/model/binding.c lib/model/binding.h \
	lib/model/build.c lib/model/build.h \
	lib/model/codec.c lib/model/codec.h \
	lib/model/file.h lib/model/read.c lib/model/write.c \
	lib/model/interval.c lib/model/interval.h \
	lib/model/match.c lib/model/match.h \
	lib/model/model.c lib/model/model.h \
	lib/model/moved-code.c lib/model/moved-code.h \
	lib/model/recognizer.c lib/model/recognizer.h \
	lib/model/site.c lib/model/site.h \
	lib/model/site-map.c lib/model/site-map.h \
	lib/numeric/mixture.c lib/numeric/mixture.h
unit_tests += tests/unit/mixture.c
TESTS += tests/programs/builds.bats tests/programs/models.bats
EXTRA_DIST += $(srcdir)/tests/fuzz/models/*

model_fuzz_target = tests/fuzz/model-target.c tests/fuzz/target.h $(transcript)
check_PROGRAMS += tests/bin/mutate-models
tests_bin_mutate_models_SOURCES = tests/fuzz/mutate.c $(model_fuzz_target)
tests_bin_mutate_models_LDADD = $(core_libraries)

# Like `make fuzz`; see docs/development.md.
EXTRA_PROGRAMS += tests/bin/fuzz-models
tests_bin_fuzz_models_SOURCES = $(model_fuzz_target)
tests_bin_fuzz_models_LDADD = $(core_libraries)
tests_bin_fuzz_models_LDFLAGS = -fsanitize=fuzzer
CLEANFILES += tests/bin/fuzz-models

.PHONY: fuzz-models
fuzz-models: tests/bin/fuzz-models
	$(MKDIR_P) model-corpus
	tests/bin/fuzz-models -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=5 \
		model-corpus $(srcdir)/tests/fuzz/models

EXTRA_DIST += bench/models
check_PROGRAMS += bench/model-cost
bench_model_cost_LDADD = $(core_libraries)
