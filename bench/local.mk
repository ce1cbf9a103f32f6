EXTRA_PROGRAMS += bench/load
bench_load_LDADD = -lm -lpthread
CLEANFILES += bench/load
EXTRA_DIST += bench/cost.py bench/harness.py bench/live.py
