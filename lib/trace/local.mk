lib_libcore_a_SOURCES += \
	lib/trace/hash.h lib/trace/native.h \
	lib/trace/reader.c lib/trace/reader.h \
	lib/trace/writer.c lib/trace/writer.h
