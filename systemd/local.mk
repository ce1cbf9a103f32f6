# systemd looks in lib/ whatever $(libdir) is. Override any of these on make's command line.
systemunitdir = $(prefix)/lib/systemd/system
userunitdir = $(prefix)/lib/systemd/user
sysusersdir = $(prefix)/lib/sysusers.d
dbusservicedir = $(datadir)/dbus-1/system-services

systemunit_DATA = systemd/phased.service systemd/phased-governor.service \
	systemd/phased-hook@.service systemd/phased-metrics.service systemd/phased-metrics-cleanup.service
dist_systemunit_DATA = systemd/phased-metrics.timer
userunit_DATA = systemd/user/phased.service systemd/user/phased-hook@.service
dist_sysusers_DATA = systemd/sysusers.d/phased.conf
dist_dbusservice_DATA = systemd/io.phased1.service

units = $(systemunit_DATA) $(userunit_DATA)
EXTRA_DIST += $(units:=.in)
CLEANFILES += $(units)

$(units): $(units:=.in) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed 's|@bindir[@]|$(bindir)|; s|@sysconfdir[@]|$(sysconfdir)|' \
		$(srcdir)/$@.in >$@.new && mv $@.new $@

TESTS += tests/programs/units.bats
