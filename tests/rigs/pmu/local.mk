# What the emulated machine runs besides the daemon and phasectl. Only the rig builds these.
pmu_programs = tests/bin/counted tests/bin/hog tests/bin/tally
EXTRA_PROGRAMS += $(pmu_programs)
CLEANFILES += $(pmu_programs)

tests_bin_counted_SOURCES = tests/rigs/pmu/counted.c
tests_bin_counted_LDFLAGS = -pthread
tests_bin_hog_SOURCES = tests/rigs/pmu/hog.c
tests_bin_tally_SOURCES = tests/rigs/pmu/tally.c
tests_bin_tally_LDADD = $(core_libraries)
