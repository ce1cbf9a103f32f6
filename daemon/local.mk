bin_PROGRAMS += phased
daemon_sources = \
	daemon/daemon.c daemon/daemon.h \
	daemon/privilege.c daemon/privilege.h \
	daemon/reconcile.c daemon/reconcile.h \
	daemon/restore.c daemon/restore.h \
	daemon/rules.c daemon/rules.h \
	daemon/bus/access.c daemon/bus/access.h \
	daemon/bus/call-limit.c daemon/bus/call-limit.h \
	daemon/bus/connection.c daemon/bus/connection.h \
	daemon/bus/interfaces.h \
	daemon/bus/list-code.c \
	daemon/bus/list-history.c \
	daemon/bus/manager-interface.c \
	daemon/bus/signals.c daemon/bus/signals.h \
	daemon/bus/statistics-interface.c \
	daemon/bus/target-interface.c \
	daemon/bus/values.c daemon/bus/values.h \
	daemon/config/config.c daemon/config/config.h \
	daemon/config/discovery.c daemon/config/discovery.h \
	daemon/config/ini-file.c daemon/config/ini-file.h \
	daemon/history/connection.h \
	daemon/history/database.c daemon/history/database.h \
	daemon/history/entry.c daemon/history/entry.h \
	daemon/history/history.c daemon/history/history.h \
	daemon/history/insert.c \
	daemon/history/recorder.c daemon/history/recorder.h \
	daemon/history/salvage.c \
	daemon/history/select.c \
	daemon/history/statement.c daemon/history/statement.h \
	daemon/history/thin.c \
	daemon/history/worker.c daemon/history/worker.h \
	daemon/log/log.c daemon/log/log.h \
	daemon/storage/recall.c daemon/storage/recall.h \
	daemon/storage/save.c daemon/storage/save.h \
	daemon/storage/set-cache.c daemon/storage/set-cache.h \
	daemon/storage/set-files.c daemon/storage/set-files.h \
	daemon/storage/state-folder.c daemon/storage/state-folder.h \
	daemon/storage/store.c daemon/storage/store.h \
	daemon/targets/detached.c daemon/targets/detached.h \
	daemon/targets/group.c daemon/targets/group.h \
	daemon/targets/manager.c daemon/targets/manager.h \
	daemon/targets/members.c daemon/targets/members.h \
	daemon/targets/owner.c daemon/targets/owner.h \
	daemon/targets/phase-totals.c daemon/targets/phase-totals.h \
	daemon/targets/quotas.c daemon/targets/quotas.h \
	daemon/targets/refusals.c daemon/targets/refusals.h \
	daemon/targets/statistics.c daemon/targets/statistics.h \
	daemon/targets/target.c daemon/targets/target.h
phased_SOURCES = daemon/main.c $(daemon_sources)
phased_LDADD = $(core_libraries) $(INIH_LIBS) $(JSON_LIBS) $(SQLITE_LIBS) -lpthread

TESTS += tests/programs/access.bats tests/programs/access-broker.bash
TESTS += tests/programs/limits.bats tests/programs/merges.bats tests/programs/store.bats
TESTS += tests/programs/remember.bats

check_PROGRAMS += tests/bin/announce
tests_bin_announce_SOURCES = tests/programs/announce.c $(daemon_sources)
tests_bin_announce_LDADD = $(phased_LDADD)

unit_tests += daemon/targets/phase-totals.c tests/unit/phase-totals.c
