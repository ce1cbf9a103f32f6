# The stand-in goes ahead of a sanitizer's library, and so is built without one.
stand_in_sources = \
	tests/stand-in/calls.c \
	tests/stand-in/model.c tests/stand-in/model.h \
	tests/stand-in/relay.c tests/stand-in/relay.h \
	tests/stand-in/scenario.c tests/stand-in/scenario.h

check_SCRIPTS += tests/bin/stand-in.so
CLEANFILES += tests/bin/stand-in.so
EXTRA_DIST += $(stand_in_sources) tests/stand-in/stand-in.bash tests/stand-in/profiles.bash
tests/bin/stand-in.so: $(stand_in_sources)
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) -D_GNU_SOURCE -U_FORTIFY_SOURCE $(AM_CFLAGS) -O2 \
		-shared -fPIC -fvisibility=hidden -o $@ $(srcdir)/tests/stand-in/*.c -lm

TESTS += tests/programs/hardware.bats tests/programs/hardware-faults.bats \
	tests/programs/machines.bats
