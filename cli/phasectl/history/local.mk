phasectl_SOURCES += \
	cli/phasectl/history/code.c cli/phasectl/history/code.h \
	cli/phasectl/history/print.c cli/phasectl/history/print.h \
	cli/phasectl/history/reader.c cli/phasectl/history/reader.h \
	cli/phasectl/history/sums.c cli/phasectl/history/sums.h \
	cli/phasectl/history/verb.c

man_MANS += man/phasectl-history.1 man/phased-history.5
TESTS += tests/programs/history.bats tests/programs/history-database.bats
EXTRA_DIST += tests/programs/history-1.sql
