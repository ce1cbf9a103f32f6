phasectl_SOURCES += \
	cli/phasectl/export/exporter.c cli/phasectl/export/exporter.h \
	cli/phasectl/export/folded.c \
	cli/phasectl/export/perfetto.c \
	cli/phasectl/export/pprof.c \
	cli/phasectl/export/stack-table.c cli/phasectl/export/stack-table.h \
	cli/phasectl/export/verb.c
phasectl_LDADD += $(PROTOBUF_LIBS)

protobuf_sources = cli/phasectl/export/perfetto.pb-c.c cli/phasectl/export/pprof.pb-c.c
nodist_phasectl_SOURCES += $(protobuf_sources)
CLEANFILES += $(protobuf_sources) $(protobuf_sources:.c=.h)
EXTRA_DIST += cli/phasectl/export/perfetto.proto cli/phasectl/export/pprof.proto

# Each header comes with its source.
.proto.pb-c.c:
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/$*.proto
SUFFIXES = .proto .pb-c.c
protobuf_users = cli/phasectl/export/perfetto.$(OBJEXT) cli/phasectl/export/pprof.$(OBJEXT)
$(protobuf_users): $(protobuf_sources)

man_MANS += man/phasectl-export.1
TESTS += tests/programs/export.bats
