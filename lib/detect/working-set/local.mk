lib_libcore_a_SOURCES += \
	lib/detect/working-set/address-histogram.c lib/detect/working-set/address-histogram.h \
	lib/detect/working-set/cusum.c lib/detect/working-set/cusum.h \
	lib/detect/working-set/gc-pause-filter.c lib/detect/working-set/gc-pause-filter.h \
	lib/detect/working-set/known-phases.c lib/detect/working-set/known-phases.h \
	lib/detect/working-set/likelihood.c lib/detect/working-set/likelihood.h \
	lib/detect/working-set/sample-weights.c lib/detect/working-set/sample-weights.h \
	lib/detect/working-set/saved-phases.c lib/detect/working-set/saved-phases.h \
	lib/detect/working-set/second-activity.c lib/detect/working-set/second-activity.h \
	lib/detect/working-set/shared-phases.c lib/detect/working-set/shared-phases.h \
	lib/detect/working-set/tight-loop.c lib/detect/working-set/tight-loop.h \
	lib/detect/working-set/window-tests.c lib/detect/working-set/working-set-private.h \
	lib/detect/working-set/working-set.c lib/detect/working-set/working-set.h

unit_tests += \
	tests/unit/address-histogram.c \
	tests/unit/gc-pause-filter.c \
	tests/unit/saved-phases.c \
	tests/unit/second-activity.c \
	tests/unit/services.c \
	tests/unit/working-set.c
TESTS += tests/programs/working-set.bats
