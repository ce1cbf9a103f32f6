phasectl_SOURCES += \
	cli/phasectl/diff/changes.c cli/phasectl/diff/changes.h \
	cli/phasectl/diff/comparison.c cli/phasectl/diff/comparison.h \
	cli/phasectl/diff/estimate.c cli/phasectl/diff/estimate.h \
	cli/phasectl/diff/function-table.c cli/phasectl/diff/function-table.h \
	cli/phasectl/diff/pairing.c cli/phasectl/diff/pairing.h \
	cli/phasectl/diff/print.c cli/phasectl/diff/print.h \
	cli/phasectl/diff/profile.c cli/phasectl/diff/profile.h \
	cli/phasectl/diff/recording.c cli/phasectl/diff/recording.h \
	cli/phasectl/diff/unnamed-code.c cli/phasectl/diff/unnamed-code.h \
	cli/phasectl/diff/verb.c

man_MANS += man/phasectl-diff.1
TESTS += tests/programs/diff.bats
