bin_PROGRAMS += phasectl
phasectl_SOURCES = \
	cli/main.c cli/verb.h \
	cli/bus-json.c cli/bus-json.h \
	cli/checkup.c cli/checkup.h \
	cli/checkup-sampling.c cli/checkup-service.c \
	cli/client.c cli/client.h \
	cli/command.c cli/command.h \
	cli/correlate.c cli/correlate.h \
	cli/json.c cli/json.h \
	cli/message.c cli/message.h \
	cli/options.c cli/options.h \
	cli/output.c cli/output.h \
	cli/print.c cli/print.h \
	cli/report.c cli/report.h \
	cli/sampler.c cli/sampler.h \
	cli/selection.c cli/selection.h \
	cli/table.c cli/table.h \
	cli/verb-analyze.c \
	cli/verb-attach.c \
	cli/verb-detach.c \
	cli/verb-doctor.c \
	cli/verb-pause.c \
	cli/verb-phases.c \
	cli/verb-record.c \
	cli/verb-run.c \
	cli/verb-settings.c \
	cli/verb-status.c \
	cli/verb-watch.c
phasectl_LDADD = $(core_libraries) $(JSON_LIBS) $(SMARTCOLS_LIBS)

TESTS += tests/programs/doctor.bats
