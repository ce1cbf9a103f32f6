# What decides without I/O, and the files of a policy; the unit tests have these too.
govern_logic = \
	cli/governor/cpu-share.c cli/governor/cpu-share.h \
	cli/governor/cpufreq.c cli/governor/cpufreq.h \
	cli/governor/slowdown-check.c cli/governor/slowdown-check.h \
	cli/governor/slowdown-model.c cli/governor/slowdown-model.h

phasectl_SOURCES += $(govern_logic) \
	cli/governor/decision.c cli/governor/decision.h \
	cli/governor/domain.c cli/governor/domain.h \
	cli/governor/governor.c cli/governor/governor.h \
	cli/governor/live.c \
	cli/governor/lock.c cli/governor/lock.h \
	cli/governor/machine.c cli/governor/machine.h \
	cli/governor/members.c cli/governor/members.h \
	cli/governor/memory-target.c cli/governor/memory-target.h \
	cli/governor/modes.h \
	cli/governor/policy.c cli/governor/policy.h \
	cli/governor/replay.c \
	cli/governor/saved-value.c cli/governor/saved-value.h \
	cli/governor/thread-times.c cli/governor/thread-times.h \
	cli/governor/verb.c

man_MANS += man/phasectl-govern.1

unit_tests += $(govern_logic) tests/unit/cpufreq.c tests/unit/slowdown-model.c tests/unit/cpu-share.c \
	tests/unit/slowdown-check.c
TESTS += tests/programs/govern.bats tests/programs/govern-trace.bats tests/programs/govern-drivers.bats
EXTRA_DIST += tests/cpufreq/cpufreq.bash

# It goes ahead of a sanitizer's library, and so is built without one.
check_SCRIPTS += tests/bin/cpufreq.so
CLEANFILES += tests/bin/cpufreq.so
EXTRA_DIST += tests/cpufreq/cpufreq.c
tests/bin/cpufreq.so: tests/cpufreq/cpufreq.c
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) -D_GNU_SOURCE -U_FORTIFY_SOURCE $(AM_CFLAGS) -O2 \
		-shared -fPIC -o $@ $<
EXTRA_DIST += bench/governor.py bench/governor-cost
