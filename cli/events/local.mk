phasectl_SOURCES += \
	cli/events/event-printer.c cli/events/event-printer.h \
	cli/events/event.c cli/events/event.h \
	cli/events/function-glob.c cli/events/function-glob.h \
	cli/events/functions.c cli/events/functions.h \
	cli/events/memory-share.c cli/events/memory-share.h \
	cli/events/missing-names.c cli/events/missing-names.h \
	cli/events/names.c cli/events/names.h \
	cli/events/phase-name.c cli/events/phase-name.h \
	cli/events/print.c cli/events/print.h \
	cli/events/shares.c cli/events/shares.h \
	cli/events/shorten-name.c cli/events/shorten-name.h \
	cli/events/stacks.c cli/events/stacks.h \
	cli/events/summary.c cli/events/summary.h

check_SCRIPTS += tests/bin/jitter
CLEANFILES += tests/bin/jitter
tests/bin/jitter: tests/programs/jitter.c
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) $(AM_CFLAGS) -O1 -fPIE -pie -Wl,--build-id -o $@ $<

TESTS += tests/programs/names.bats tests/programs/shares.bats tests/programs/text.bats
