bin_PROGRAMS += phasectl
phasectl_SOURCES = \
	cli/phasectl/command.c cli/phasectl/command.h \
	cli/phasectl/correlate.c cli/phasectl/correlate.h \
	cli/phasectl/local-run.c cli/phasectl/local-run.h \
	cli/phasectl/main.c \
	cli/phasectl/model.c cli/phasectl/model.h \
	cli/phasectl/jit-preview.c cli/phasectl/jit-preview.h \
	cli/phasectl/name-cache.c cli/phasectl/name-cache.h \
	cli/phasectl/target-names.c cli/phasectl/target-names.h \
	cli/phasectl/trace-metadata.c cli/phasectl/trace-metadata.h \
	cli/phasectl/verb-analyze.c \
	cli/phasectl/verb-control.c \
	cli/phasectl/verb-metrics.c \
	cli/phasectl/verb-phases.c \
	cli/phasectl/verb-record.c \
	cli/phasectl/verb-run.c \
	cli/phasectl/verb-settings.c \
	cli/phasectl/verb-status.c \
	cli/phasectl/visit-reader.c cli/phasectl/visit-reader.h
nodist_phasectl_SOURCES =
phasectl_LDADD = $(cli_libraries)

TESTS += tests/programs/dashboard.bats tests/programs/metrics.bats

include cli/phasectl/diff/local.mk
include cli/phasectl/doctor/local.mk
include cli/phasectl/export/local.mk
include cli/phasectl/history/local.mk
include cli/phasectl/hooks/local.mk
include cli/phasectl/report/local.mk
include cli/phasectl/score/local.mk
include cli/phasectl/top/local.mk
include cli/phasectl/train/local.mk
