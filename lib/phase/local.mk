lib_libcore_a_SOURCES += \
	lib/phase/analysis.c lib/phase/analysis.h \
	lib/phase/behaviour.h \
	lib/phase/class.c lib/phase/class.h \
	lib/phase/correlation.c lib/phase/correlation.h \
	lib/phase/event.h \
	lib/phase/fields.c lib/phase/fields.h \
	lib/phase/forecast.c lib/phase/forecast.h \
	lib/phase/history.c lib/phase/history.h \
	lib/phase/history-class.c \
	lib/phase/history-merge.c \
	lib/phase/history-private.h \
	lib/phase/history-summary.c \
	lib/phase/memory-source.c \
	lib/phase/memory-source.h \
	lib/phase/method.c lib/phase/method.h \
	lib/phase/phase-set.c lib/phase/phase-set.h \
	lib/phase/phase-set-file.c lib/phase/phase-set-file.h \
	lib/phase/programs.c lib/phase/programs.h \
	lib/phase/sample-reservoir.c lib/phase/sample-reservoir.h \
	lib/phase/shares.h \
	lib/phase/stack-queue.c lib/phase/stack-queue.h \
	lib/phase/stack-set.c lib/phase/stack-set.h \
	lib/phase/table.c lib/phase/table.h \
	lib/phase/thread-names.c lib/phase/thread-names.h \
	lib/phase/totals.c lib/phase/totals.h \
	lib/phase/tracker.c lib/phase/tracker.h \
	lib/phase/tracker-detectors.c \
	lib/phase/tracker-idle.c \
	lib/phase/tracker-private.h \
	lib/phase/tracker-sharing.c \
	lib/phase/visit-totals.c lib/phase/visit-totals.h

unit_tests += \
	tests/unit/analysis.c tests/unit/class.c tests/unit/correlation.c tests/unit/forecast.c tests/unit/gaps.c \
	tests/unit/history.c tests/unit/sample-reservoir.c tests/unit/totals.c tests/unit/tracker.c \
	tests/unit/tracker-idle.c \
	tests/unit/puppet.c tests/unit/puppet.h tests/unit/rig.c tests/unit/rig.h
unit_tests += tests/unit/phase-set.c tests/unit/possible-rates.c tests/unit/shares.c tests/unit/stack-set.c
EXTRA_DIST += bench/cycle.py bench/forecast
