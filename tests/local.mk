check_PROGRAMS += tests/bin/unit
tests_bin_unit_SOURCES = tests/unit/main.c tests/unit/claim.h $(unit_tests)
tests_bin_unit_LDADD = $(symbols_libraries) $(core_libraries) $(CHECK_LIBS)

TESTS += tests/bin/unit
# Naming the folder itself would ship the logs that the tests leave there.
programs_source = $(srcdir)/tests/programs
EXTRA_DIST += $(programs_source)/*.bats $(programs_source)/*.bash $(programs_source)/*.c \
	$(programs_source)/*.py tests/programs/.shellcheckrc tests/programs/press-tab \
	tests/programs/simulated
EXTRA_DIST += tests/corpus tests/rigs

TEST_EXTENSIONS = .bats
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh
BATS_LOG_DRIVER = $(LOG_DRIVER)
BATS_LOG_COMPILER = bats --tap --print-output-on-failure
AM_TESTS_ENVIRONMENT = export BUILD='$(abs_builddir)';

# A sanitizer would only change the code that the tests sample.
check_SCRIPTS += tests/bin/puppet
CLEANFILES += tests/bin/puppet
tests/bin/puppet: tests/programs/puppet.c
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) -D_GNU_SOURCE $(AM_CFLAGS) -O2 -pthread -o $@ $<

check_SCRIPTS += tests/bin/data-kernels
CLEANFILES += tests/bin/data-kernels
tests/bin/data-kernels: bench/data-size/kernels.c
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) $(AM_CFLAGS) -O2 -o $@ $< -lm

TESTS += \
	tests/programs/bus.bats \
	tests/programs/children.bats \
	tests/programs/floods.bats \
	tests/programs/gaps.bats \
	tests/programs/idle.bats \
	tests/programs/groups.bats \
	tests/programs/short-lived.bats \
	tests/programs/libraries.bats \
	tests/programs/namespaces.bats \
	tests/programs/manual.bats \
	tests/programs/memory-share.bats \
	tests/programs/rules.bats \
	tests/programs/run.bats \
	tests/programs/sampling.bats

# What `./dev test` runs; every other test is left to `./dev test-all`. A test belongs here if it
# takes seconds, needs only the packages in dev's to_test, and cannot fail because of load.
quick_tests = tests/bin/unit \
	tests/programs/bus.bats \
	tests/programs/chunks.bats \
	tests/programs/control.bats \
	tests/programs/formats.bats \
	tests/programs/govern-trace.bats \
	tests/programs/manual.bats \
	tests/programs/rules.bats \
	tests/programs/store.bats \
	tests/programs/units.bats \
	tests/programs/wavelet.bats \
	tests/programs/working-set.bats

# What `./dev test-sanitize` leaves out: these run little of our C, or only what other tests run.
unsanitized_tests = \
	tests/programs/access-broker.bash \
	tests/programs/completion.bats \
	tests/programs/counter-series.bats \
	tests/programs/dashboard.bats \
	tests/programs/units.bats

EXTRA_DIST += tests/demo tests/demo-lookups.py
EXTRA_DIST += .ci/run tests/lint tests/lint-assertions.py tests/lint-includes.py examples
