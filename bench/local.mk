EXTRA_PROGRAMS += bench/load
bench_load_LDADD = -lm -lpthread
CLEANFILES += bench/load
