dbuspolicydir = $(datadir)/dbus-1/system.d
dist_dbuspolicy_DATA = conf/io.phased1.conf

dbusinterfacesdir = $(datadir)/dbus-1/interfaces
dist_dbusinterfaces_DATA = conf/io.phased1.Manager.xml conf/io.phased1.Statistics.xml \
	conf/io.phased1.Target.xml

dist_pkgdata_DATA = conf/alerts.yml conf/dashboard.json

EXTRA_DIST += conf/phased.conf

# The administrator's own file is never overwritten or removed.
installed_conf = $(DESTDIR)$(sysconfdir)/phased/phased.conf

install-data-local:
	$(MKDIR_P) '$(installed_conf).d' '$(DESTDIR)$(sysconfdir)/phased/hooks'
	test -e '$(installed_conf)' || $(INSTALL_DATA) $(srcdir)/conf/phased.conf '$(installed_conf)'

uninstall-local:
	! cmp -s $(srcdir)/conf/phased.conf '$(installed_conf)' || rm '$(installed_conf)'
