EXTRA_PROGRAMS += bench/client bench/load bench/stages
bench_client_LDADD = -lm
bench_load_LDADD = -lm -lpthread
CLEANFILES += bench/client bench/load bench/stages
EXTRA_DIST += bench/data-size bench/differences.py bench/memory_share.py bench/restarts.py
EXTRA_DIST += bench/cost.py bench/harness.py bench/live.py bench/main.py bench/old_phase.py \
	bench/replay.py bench/service_phases.py bench/services bench/stalls.py bench/throughput.py \
	bench/traffic.py
EXTRA_DIST += bench/function_delay.py bench/stacks.py bench/history.py
