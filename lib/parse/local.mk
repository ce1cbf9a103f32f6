lib_libcore_a_SOURCES += \
	lib/parse/cells.c lib/parse/cells.h \
	lib/parse/decompressor.c lib/parse/decompressor.h \
	lib/parse/input.c lib/parse/input.h \
	lib/parse/number.c lib/parse/number.h \
	lib/parse/span.c lib/parse/span.h \
	lib/parse/string-table.c lib/parse/string-table.h
unit_tests += tests/unit/number.c
