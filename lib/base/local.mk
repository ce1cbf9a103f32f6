lib_libcore_a_SOURCES += \
	lib/base/bus.c lib/base/bus.h \
	lib/base/cleanup.h \
	lib/base/duration.c lib/base/duration.h \
	lib/base/error.c lib/base/error.h \
	lib/base/given.h \
	lib/base/hash-index.h \
	lib/base/hash.h \
	lib/base/list.h \
	lib/base/radix-sort.c lib/base/radix-sort.h \
	lib/base/settings.c lib/base/settings.h \
	lib/base/temporary-file.c lib/base/temporary-file.h \
	lib/base/text.c lib/base/text.h \
	lib/base/thread.c lib/base/thread.h \
	lib/base/token-bucket.h \
	lib/base/units.h

unit_tests += \
	tests/unit/duration.c \
	tests/unit/radix-sort.c \
	tests/unit/settings.c \
	tests/unit/text.c \
	tests/unit/token-bucket.c
