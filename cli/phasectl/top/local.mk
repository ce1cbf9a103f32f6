phasectl_SOURCES += \
	cli/phasectl/top/rows.c cli/phasectl/top/rows.h \
	cli/phasectl/top/backfill.c cli/phasectl/top/backfill.h \
	cli/phasectl/top/columns.c cli/phasectl/top/columns.h \
	cli/phasectl/top/keys.c \
	cli/phasectl/top/name-lookup.c cli/phasectl/top/name-lookup.h \
	cli/phasectl/top/screen.c cli/phasectl/top/screen.h \
	cli/phasectl/top/timeline.c cli/phasectl/top/timeline.h \
	cli/phasectl/top/verb.c \
	cli/phasectl/top/view.c cli/phasectl/top/view.h
phasectl_LDADD += $(CURSES_LIBS)

man_MANS += man/phasectl-top.1
TESTS += tests/programs/top.bats
