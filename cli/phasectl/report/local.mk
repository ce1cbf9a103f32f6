# phasectl report
phasectl_SOURCES += \
	cli/phasectl/report/details.c cli/phasectl/report/details.h \
	cli/phasectl/report/document.c cli/phasectl/report/document.h \
	cli/phasectl/report/visit-log.c cli/phasectl/report/visit-log.h \
	cli/phasectl/report/flame-graph.c cli/phasectl/report/flame-graph.h \
	cli/phasectl/report/name-sums.c cli/phasectl/report/name-sums.h \
	cli/phasectl/report/packer.c cli/phasectl/report/packer.h \
	cli/phasectl/report/rates.c cli/phasectl/report/rates.h \
	cli/phasectl/report/time-series.c cli/phasectl/report/time-series.h \
	cli/phasectl/report/process.c cli/phasectl/report/process.h \
	cli/phasectl/report/collector.c cli/phasectl/report/collector.h \
	cli/phasectl/report/from-history.c cli/phasectl/report/from-history.h \
	cli/phasectl/report/verb.c

# The template, the style, and the scripts in the order in which they are joined
page_parts = \
	$(srcdir)/cli/phasectl/report/page.html \
	$(srcdir)/cli/phasectl/report/page.css \
	$(srcdir)/cli/phasectl/report/text.js \
	$(srcdir)/cli/phasectl/report/wall-clock.js \
	$(srcdir)/cli/phasectl/report/data.js \
	$(srcdir)/cli/phasectl/report/plot.js \
	$(srcdir)/cli/phasectl/report/charts.js \
	$(srcdir)/cli/phasectl/report/table.js \
	$(srcdir)/cli/phasectl/report/tables.js \
	$(srcdir)/cli/phasectl/report/processes.js \
	$(srcdir)/cli/phasectl/report/wavelet.js \
	$(srcdir)/cli/phasectl/report/sections.js \
	$(srcdir)/cli/phasectl/report/flame-graph.js \
	$(srcdir)/cli/phasectl/report/choice.js \
	$(srcdir)/cli/phasectl/report/controls.js \
	$(srcdir)/cli/phasectl/report/page.js
EXTRA_DIST += bench/report-cost cli/phasectl/report/embed cli/phasectl/report/eslintrc.json $(page_parts)

nodist_phasectl_SOURCES += cli/phasectl/report/template.c
CLEANFILES += cli/phasectl/report/template.c
cli/phasectl/report/template.c: $(srcdir)/cli/phasectl/report/embed $(page_parts)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(srcdir)/cli/phasectl/report/embed $(page_parts) >$@.new && mv $@.new $@

man_MANS += man/phasectl-report.1
TESTS += tests/programs/report.bats tests/programs/report-controls.bats
