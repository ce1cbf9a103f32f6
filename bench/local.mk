EXTRA_PROGRAMS += bench/client bench/load bench/stages
bench_client_LDADD = -lm
bench_load_LDADD = -lm -lpthread
CLEANFILES += bench/client bench/load bench/stages
EXTRA_DIST += bench/cost.py bench/data-size bench/differences.py bench/function_delay.py \
	bench/harness.py bench/live.py bench/main.py bench/memory_share.py bench/old_phase.py \
	bench/replay.py bench/restarts.py bench/service_phases.py bench/services bench/stacks.py \
	bench/stalls.py bench/throughput.py bench/traffic.py bench/verbs.py bench/history.py
