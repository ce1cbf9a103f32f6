AC_PREREQ([2.69])
AC_INIT([phased], [0.2.0])
AC_CONFIG_SRCDIR([lib/record/record.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects no-dist-gzip dist-xz tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_USE_SYSTEM_EXTENSIONS
AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([SYSTEMD], [libsystemd >= 249])
PKG_CHECK_MODULES([CAP], [libcap])
PKG_CHECK_MODULES([BPF], [libbpf >= 1.0])
PKG_CHECK_MODULES([INIH], [inih])
PKG_CHECK_MODULES([FFTW], [fftw3])
PKG_CHECK_MODULES([PAPI], [papi])
PKG_CHECK_MODULES([ELF], [libelf libdw zlib])
PKG_CHECK_MODULES([COMPRESSION], [zlib liblzma libzstd])
PKG_CHECK_MODULES([JSON], [json-c])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.37])
PKG_CHECK_MODULES([PROTOBUF], [libprotobuf-c])
PKG_CHECK_MODULES([SMARTCOLS], [smartcols])
PKG_CHECK_MODULES([CURSES], [ncursesw])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([libcheck is missing: make check will fail])])

AC_DEFUN([PHD_NEED_LIBRARY],
	[AC_CHECK_LIB([$2], [$3], [AC_SUBST([$1_LIBS], [-l$2])], [AC_MSG_ERROR([lib$2 is missing])])])
PHD_NEED_LIBRARY([PFM], [pfm], [pfm_initialize])
PHD_NEED_LIBRARY([CSV], [csv], [csv_parse])
PHD_NEED_LIBRARY([IBERTY], [iberty], [cplus_demangle])
AC_CHECK_HEADER([elfutils/debuginfod.h], [], [AC_MSG_ERROR([libdebuginfod is missing])])
AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash is missing])])

AC_ARG_ENABLE([advise], [AS_HELP_STRING([--enable-advise],
	[build phased-advise, which needs Zydis 4 (default: if that is found)])])
AS_IF([test "$enable_advise" != no],
	[AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull],
		[AC_CHECK_HEADER([Zydis/Zydis.h], [AC_SUBST([ZYDIS_LIBS], [-lZydis])])])])
AS_IF([test -z "$ZYDIS_LIBS"], [AS_CASE([$enable_advise],
	[yes], [AC_MSG_ERROR([phased-advise needs Zydis 4, which is missing])],
	[""], [AC_MSG_WARN([Zydis 4 is missing: phased-advise will not be built])])])
AM_CONDITIONAL([ADVISE], [test -n "$ZYDIS_LIBS"])

AC_ARG_VAR([CLANG], [the compiler of the BPF filter])
AC_PATH_PROG([CLANG], [clang])
AS_IF([test -z "$CLANG"], [AC_MSG_ERROR([clang is missing])])
AS_CASE([$($CC -dumpmachine)], [x86_64-*], [BPF_ARCH=x86], [aarch64-*], [BPF_ARCH=arm64],
	[AC_MSG_ERROR([phased runs only on x86-64 and arm64])])
AC_SUBST([BPF_ARCH])
# For BPF, clang does not know where the host's kernel headers are.
AC_SUBST([BPF_INCLUDES], [$($CC $CPPFLAGS -E -v - </dev/null 2>&1 |
	sed -n '/^#include </,/^End/s/^ /-idirafter /p' | tr '\n' ' ')])

AC_PATH_PROG([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is missing])])

AC_PATH_PROG([SCDOC], [scdoc])
AS_IF([test -z "$SCDOC"], [AC_MSG_ERROR([scdoc is missing])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile lib/session/libphased.pc])
AC_OUTPUT
