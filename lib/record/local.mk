lib_libcore_a_SOURCES += \
	lib/record/address-space.c lib/record/address-space.h \
	lib/record/code-map.c lib/record/code-map.h \
	lib/record/code-pool.c lib/record/code-pool.h \
	lib/record/counter.c lib/record/counter.h \
	lib/record/data-map.c lib/record/data-map.h \
	lib/record/record.h \
	lib/record/sample-ring.c lib/record/sample-ring.h \
	lib/record/stack-dump.c lib/record/stack-dump.h \
	lib/record/wait.h

unit_tests += \
	tests/unit/address-space.c \
	tests/unit/code-map.c \
	tests/unit/code-pool.c
