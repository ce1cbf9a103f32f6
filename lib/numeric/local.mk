lib_libcore_a_SOURCES += \
	lib/numeric/autocorrelation.c lib/numeric/autocorrelation.h \
	lib/numeric/level.c lib/numeric/level.h \
	lib/numeric/persistence.c lib/numeric/persistence.h \
	lib/numeric/spline.c lib/numeric/spline.h \
	lib/numeric/student.c lib/numeric/student.h
unit_tests += tests/unit/numeric.c tests/unit/student.c
