lib_libcore_a_SOURCES += \
	lib/numeric/level.c lib/numeric/level.h \
	lib/numeric/persistence.c lib/numeric/persistence.h \
	lib/numeric/spectrum.c lib/numeric/spectrum.h \
	lib/numeric/spline.c lib/numeric/spline.h
unit_tests += tests/unit/numeric.c
