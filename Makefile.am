# Each folder's local.mk adds its sources and its tests to the lists that start here.

AM_CPPFLAGS = -include config.h -I$(srcdir)/lib -I$(srcdir) -DHASH_NONFATAL_OOM=1 \
	-DSYSCONFDIR='"$(sysconfdir)"' $(BPF_CFLAGS) $(CAP_CFLAGS) $(INIH_CFLAGS) $(PAPI_CFLAGS) $(ELF_CFLAGS) \
	$(SYSTEMD_CFLAGS) $(FFTW_CFLAGS) $(JSON_CFLAGS) $(SMARTCOLS_CFLAGS) $(CURSES_CFLAGS) $(CHECK_CFLAGS) \
	$(SQLITE_CFLAGS) $(PROTOBUF_CFLAGS) $(COMPRESSION_CFLAGS)
# Fused multiply-add would make a recording replay differently on another CPU.
AM_CFLAGS = -std=gnu11 -ffp-contract=off -Wall -Wextra -Wshadow -Wformat=2 -Wvla \
	-Wmissing-prototypes -Wstrict-prototypes -Wno-unused-parameter -Wno-missing-field-initializers $(WERROR)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

noinst_LIBRARIES = lib/libcore.a
lib_libcore_a_SOURCES =
core_libraries = lib/libcore.a $(SYSTEMD_LIBS) $(BPF_LIBS) $(CAP_LIBS) $(PAPI_LIBS) $(PFM_LIBS) \
	$(FFTW_LIBS) $(CSV_LIBS) $(COMPRESSION_LIBS) -lm

bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
check_SCRIPTS =
unit_tests =
TESTS =
man_MANS =
EXTRA_DIST = .clang-format ruff.toml
CLEANFILES =
EXTRA_DIST += dev README.md CHANGELOG.md docs
EXTRA_DIST += $(srcdir)/daemon/README.md $(srcdir)/daemon/*/README.md
EXTRA_DIST += $(srcdir)/lib/*/README.md $(srcdir)/lib/*/*/README.md \
	$(srcdir)/cli/*/README.md $(srcdir)/cli/*/*/README.md

include lib/base/local.mk
include lib/record/local.mk
include lib/proc/local.mk
include lib/perf/local.mk
include lib/numeric/local.mk
include lib/detect/local.mk
include lib/phase/local.mk
include lib/symbols/local.mk
include lib/parse/local.mk
include lib/trace/local.mk
include daemon/local.mk
include cli/common/local.mk
include cli/phasectl/local.mk
include cli/client/local.mk
include cli/events/local.mk
include cli/governor/local.mk
include bench/local.mk
include conf/local.mk
include systemd/local.mk
include debian/local.mk
include completion/local.mk
include man/local.mk
include tests/local.mk
include lib/session/local.mk
include tests/stand-in/local.mk
include tests/rigs/pmu/local.mk
include lib/score/local.mk
include lib/model/local.mk
include lib/train/local.mk

# Outside the condition, so that a tarball made without Zydis is whole.
EXTRA_DIST += bench/layout.py bench/paths.py tests/fuzz/code-seeds
if ADVISE
include lib/advise/local.mk
include cli/phased-advise/local.mk
endif
