AC_INIT([cuflac], [1.0.0])
AC_CONFIG_SRCDIR([src/cuflac.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_C_BIGENDIAN([AC_MSG_ERROR([cuflac needs a little-endian machine])], [:], [:], [:])
AM_PROG_AR
LT_INIT([pic-only])
AM_PATH_PYTHON([3.9], [], [PYTHON=false])

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])],
    [], [enable_werror=no])
WARNINGS="-Wall -Wextra -Wconversion -Wshadow"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

PKG_CHECK_MODULES([DEPS], [flac >= 1.4.0 sndfile ogg libebur128])
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])
CUFLAC_CUDA
CUFLAC_INPUT_LIBRARIES

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([

  cuflac $PACKAGE_VERSION
    Prefix ........ $prefix
    Compiler ...... $CC $CFLAGS
    CUDA .......... $cuda_summary
    Check suites .. $have_check
])
