lib_libcore_a_SOURCES += \
	lib/detect/wavelet/bins.c lib/detect/wavelet/bins.h \
	lib/detect/wavelet/channel.c lib/detect/wavelet/channel.h \
	lib/detect/wavelet/diagnostics.c lib/detect/wavelet/diagnostics.h \
	lib/detect/wavelet/edge.c lib/detect/wavelet/edge.h \
	lib/detect/wavelet/lasting-step.c lib/detect/wavelet/lasting-step.h \
	lib/detect/wavelet/memory-series.c lib/detect/wavelet/memory-series.h \
	lib/detect/wavelet/signature.c lib/detect/wavelet/signature.h \
	lib/detect/wavelet/wavelet.c lib/detect/wavelet/wavelet.h

unit_tests += \
	tests/unit/wavelet.c \
	tests/unit/wavelet-memory.c \
	tests/unit/wavelet-rows.c
TESTS += tests/programs/wavelet.bats tests/programs/counter-series.bats
check_PROGRAMS += bench/wavelet-cost
bench_wavelet_cost_LDADD = $(core_libraries)
