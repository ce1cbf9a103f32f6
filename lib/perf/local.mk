lib_libcore_a_SOURCES += \
	lib/perf/cpu-family.c lib/perf/cpu-family.h \
	lib/perf/cpu-wide.c lib/perf/cpu-wide.h \
	lib/perf/cpu-wide-clock.c lib/perf/cpu-wide-clock.h \
	lib/perf/cpu-wide-counters.c lib/perf/cpu-wide-counters.h \
	lib/perf/cpu-wide-cpus.c lib/perf/cpu-wide-cpus.h \
	lib/perf/cpu-wide-estimator.c lib/perf/cpu-wide-estimator.h \
	lib/perf/cpu-wide-filter.c lib/perf/cpu-wide-filter.h \
	lib/perf/cpu-wide-maps.h \
	lib/perf/cpu-wide-thinning.c lib/perf/cpu-wide-thinning.h \
	lib/perf/descendants.c lib/perf/descendants.h \
	lib/perf/drain.c lib/perf/drain.h \
	lib/perf/event-encoding.c lib/perf/event-encoding.h \
	lib/perf/event-group.c lib/perf/event-group.h \
	lib/perf/event-selection.c lib/perf/event-selection.h \
	lib/perf/event-set.c lib/perf/event-set.h lib/perf/event-set-notes.c \
	lib/perf/idle-check.c lib/perf/idle-check.h \
	lib/perf/request-gaps.c lib/perf/request-gaps.h \
	lib/perf/wait-history.c lib/perf/wait-history.h \
	lib/perf/wait-table.c lib/perf/wait-table.h \
	lib/perf/mappings.c lib/perf/mappings.h \
	lib/perf/member.h \
	lib/perf/memory-accesses.c lib/perf/memory-accesses.h \
	lib/perf/memory-check.c lib/perf/memory-check.h \
	lib/perf/memory-estimator.c lib/perf/memory-estimator.h \
	lib/perf/memory-operands.c lib/perf/memory-operands.h \
	lib/perf/memory-scatter.c lib/perf/memory-scatter.h \
	lib/perf/memory-sites.c lib/perf/memory-sites.h \
	lib/perf/open-error.c lib/perf/open-error.h \
	lib/perf/papi.c lib/perf/papi.h \
	lib/perf/perf-ring.c lib/perf/perf-ring.h \
	lib/perf/pmu.c lib/perf/pmu.h \
	lib/perf/polled-counts.c lib/perf/polled-counts.h \
	lib/perf/probe.c lib/perf/probe.h \
	lib/perf/rate-control.c lib/perf/rate-control.h \
	lib/perf/rate-control-mode.c lib/perf/rate-control-private.h \
	lib/perf/register-mask.h lib/perf/registers.h \
	lib/perf/sample-cost.c lib/perf/sample-cost.h \
	lib/perf/sampler.c lib/perf/sampler.h \
	lib/perf/sampler-children.c \
	lib/perf/sampler-drain.c \
	lib/perf/sampler-idle.c \
	lib/perf/sampler-members.c \
	lib/perf/sampler-memory.c \
	lib/perf/sampler-notes.c \
	lib/perf/sampler-poll.c \
	lib/perf/sampler-private.h \
	lib/perf/sampler-rate.c \
	lib/perf/sampler-records.c \
	lib/perf/sampler-stacks.c \
	lib/perf/sampler-titles.c \
	lib/perf/stack-event.c lib/perf/stack-event.h \
	lib/perf/switch-meter.c lib/perf/switch-meter.h \
	lib/perf/thread.c lib/perf/thread.h \
	lib/perf/thread-table.c lib/perf/thread-table.h

# cpu-wide-filter.c embeds the object. Only with -g does it have the BTF that libbpf needs.
bpf_flags = -target bpf -D__TARGET_ARCH_$(BPF_ARCH) -I$(srcdir)/lib $(BPF_CFLAGS) $(BPF_INCLUDES)
bpf_object = lib/perf/cpu-wide.bpf.o
$(bpf_object): lib/perf/cpu-wide.bpf.c lib/perf/cpu-wide-maps.h lib/perf/register-mask.h
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CLANG) $(bpf_flags) -std=gnu11 -O2 -g -Wall $(WERROR) \
		-fdebug-compilation-dir=. -ffile-prefix-map=$(srcdir)=. -c -o $@ $<
# Automake would take a rule that names the target outright as the whole rule.
bpf_loader = lib/perf/libcore_a-cpu-wide-filter.$(OBJEXT)
$(bpf_loader): $(bpf_object)
EXTRA_DIST += lib/perf/cpu-wide.bpf.c
CLEANFILES += $(bpf_object)

unit_tests += \
	tests/unit/idle-check.c \
	tests/unit/cpu-wide.c \
	tests/unit/cpu-wide-thinning.c \
	tests/unit/event-encoding.c \
	tests/unit/event-set.c \
	tests/unit/mappings.c \
	tests/unit/memory-estimator.c \
	tests/unit/rate-control.c \
	tests/unit/rate-modes.c \
	tests/unit/perf-ring.c \
	tests/unit/polled-counts.c \
	tests/unit/stack-event.c \
	tests/unit/thread-table.c
TESTS += tests/programs/papi.bats tests/programs/registers.bats tests/programs/stacks.bats
