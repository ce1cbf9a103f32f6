# shellcheck shell=bash
# Real machines for the stand-in to play, with SMT and the NMI watchdog on. Load it after `stand-in`.
#
# Counters, missing events and errnos follow arch/x86/events and drivers/perf/arm_pmuv3.c in Linux
# 6.12. The costs, and what a hypervisor leaves, are assumed: no source gives them.

# x86_cpu VENDOR FAMILY MODEL [PMU]: with PMU, libpfm4 knows the CPU by that name, and no generic events.
x86_cpu() {
	printf 'cpu:type:x86,ven%04Xfam%04Xmod%04X:feature:\n' "$1" "$2" "$3" >"$WORK/pmu/modalias"
	[[ -n ${4-} ]] || return 0
	[[ $(uname -m) == x86_64 ]] || skip "libpfm4 knows only this architecture's CPUs"
	wrapper+=(LIBPFM_FORCE_PMU="$4" LIBPFM_DISABLED_PMUS=)
}

# intel MODEL COUNTERS [PMU]
intel() {
	machine vendor=1 counters="$2" fixed=2 watchdog=1 stalls_errno="$ENOENT"
	x86_cpu 0 6 "$1" "${3-}"
}

# xeon MODEL COUNTERS PMU
xeon() {
	intel "$@"
	add_pmu cpu 4
}

# zen FAMILY MODEL [PMU]: as before Linux 6.9, when the generic event for stalls still opened.
zen() {
	machine vendor=2 counters=6 watchdog=1 llc_errno="$ENOENT" junk_stalls=1
	x86_cpu 2 "$@"
	add_pmu cpu 4
}

# hybrid MODEL COUNTERS LITTLE_COUNTERS
hybrid() {
	intel "$1" "$2"
	add_pmu cpu_core 4
	add_pmu cpu_atom 10
	machine little=10 little_counters="$3"
}

# atom MODEL COUNTERS: with efficient cores alone.
atom() {
	intel "$1" "$2"
	add_pmu cpu 4
	machine little=4 on_little=1 little_counters="$2"
}

# neoverse [EVENT=NUMBER]...: under ACPI, whose PMUs all have one name, and Linux 6.1, whose generic
# event for branches these cores lack.
neoverse() {
	machine vendor=3 big=8 counters=6 fixed=1 branches_errno="$ENOENT"
	add_pmu armv8_pmuv3_0 8 cpu_cycles=0x11 inst_retired=8 l1d_cache_refill=3 br_retired=0x21 \
		br_mis_pred=0x10 stall_backend=0x24 ll_cache_miss_rd=0x37 "$@"
}

# use_profile NAME [KEY=VALUE]...
use_profile() {
	rm -rf "$WORK/pmu"
	use_stand_in raw=0
	case $1 in
	skylake) xeon 0x55 4 skx ;;
	ice-lake) xeon 0x6a 8 icx ;;
	sapphire-rapids) xeon 0x8f 8 spr ;;
	alder-lake) hybrid 0x97 8 6 ;;
	meteor-lake) hybrid 0xaa 8 8 ;;
	lunar-lake) hybrid 0xbd 10 8 ;;
	alder-lake-n) atom 0xbe 6 ;;
	sierra-forest) atom 0xaf 8 ;;
	zen2) zen 0x17 0x31 amd64_fam17h_zen2 ;;
	zen3) zen 0x19 0x01 amd64_fam19h_zen3 ;;
	zen4) zen 0x19 0x61 ;;
	zen5)
		zen 0x1a 0x02
		machine stalls_errno="$ENOENT"
		;;
	neoverse-n1) neoverse ;;
	neoverse-v1) neoverse stall_backend_mem=0x4005 ;; # V2 has the same counters and events
	intel-vm)
		xeon 0x55 4 clx
		machine watchdog=0 llc_errno="$ENXIO" sample_usec=150 switch_usec=40
		;;
	graviton-vm)
		neoverse
		machine counters=2 sample_usec=20 switch_usec=10
		;;
	unknown)
		x86_cpu 9 0x18 0
		add_pmu cpu 4
		machine counters=6 watchdog=1 junk_stalls=1
		;;
	*) return 1 ;;
	esac
	machine "${@:2}"
}
