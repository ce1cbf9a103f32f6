bin_PROGRAMS += phasectl
phasectl_SOURCES = \
	cli/main.c cli/verb.h \
	cli/correlate.c cli/correlate.h \
	cli/json.c cli/json.h \
	cli/message.c cli/message.h \
	cli/options.c cli/options.h \
	cli/print.c cli/print.h \
	cli/report.c cli/report.h \
	cli/table.c cli/table.h \
	cli/verb-analyze.c
phasectl_LDADD = $(core_libraries) $(JSON_LIBS) $(SMARTCOLS_LIBS)
