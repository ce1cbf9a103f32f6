phasectl_SOURCES += \
	cli/phasectl/hooks/filter.c cli/phasectl/hooks/filter.h \
	cli/phasectl/hooks/function-filter.c cli/phasectl/hooks/function-filter.h \
	cli/phasectl/hooks/hook.c cli/phasectl/hooks/hook.h \
	cli/phasectl/hooks/id-filter.c cli/phasectl/hooks/id-filter.h \
	cli/phasectl/hooks/preload.c cli/phasectl/hooks/preload.h \
	cli/phasectl/hooks/verb-wait.c cli/phasectl/hooks/verb-watch.c

man_MANS += man/phasectl-wait.1 man/phasectl-watch.1
EXTRA_DIST += bench/Batches.java bench/garbage.py tests/programs/Litter.java
TESTS += tests/programs/control.bats tests/programs/functions.bats tests/programs/hooks.bats \
	tests/programs/id-filters.bats tests/programs/wait.bats
