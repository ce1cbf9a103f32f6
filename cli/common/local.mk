noinst_LIBRARIES += cli/libcli.a
cli_libcli_a_SOURCES = \
	cli/common/input.c cli/common/input.h \
	cli/common/json.c cli/common/json.h \
	cli/common/loop.c cli/common/loop.h \
	cli/common/message.c cli/common/message.h \
	cli/common/option-table.h \
	cli/common/options.c cli/common/options.h \
	cli/common/output.c cli/common/output.h \
	cli/common/program.c cli/common/program.h \
	cli/common/replacement.c cli/common/replacement.h \
	cli/common/same-file.c cli/common/same-file.h \
	cli/common/strings.c cli/common/strings.h \
	cli/common/table.c cli/common/table.h \
	cli/common/timestamp.c cli/common/timestamp.h
cli_libraries = cli/libcli.a $(symbols_libraries) $(core_libraries) $(JSON_LIBS) $(SMARTCOLS_LIBS)

unit_tests += tests/unit/timestamp.c cli/common/timestamp.c
TESTS += tests/programs/outputs.bats
