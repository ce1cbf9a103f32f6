lib_libcore_a_SOURCES += lib/trace/reader.c lib/trace/reader.h
