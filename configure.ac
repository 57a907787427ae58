AC_INIT([cuflac], [1.2.0])
AC_CONFIG_SRCDIR([src/cuflac.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_C_BIGENDIAN([AC_MSG_ERROR([cuflac needs a little-endian machine])], [:], [:], [:])
AM_PROG_AR
AS_CASE([$host_os], [mingw*], [windows=yes], [windows=no])
AM_CONDITIONAL([WINDOWS], [test "$windows" = yes])
# Libtool would refuse static libraries in a DLL, and its -DDLL_EXPORT makes libFLAC look like one.
AS_IF([test "$windows" = yes], [lt_cv_deplibs_check_method=pass_all lt_cv_prog_compiler_pic=])
LT_INIT([pic-only])
AM_PATH_PYTHON([3.9], [], [PYTHON=false])

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])],
    [], [enable_werror=no])
WARNINGS="-Wall -Wextra -Wconversion -Wshadow"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

# A sanitizer's runtime belongs to the program, so a library built with one has undefined symbols.
AS_CASE([" $CFLAGS $LDFLAGS"], [*" -fsanitize="*], [sanitized=yes], [sanitized=no])
AM_CONDITIONAL([SANITIZED], [test "$sanitized" = yes])
AM_CONDITIONAL([SHARED_LIBRARY], [test "$enable_shared$sanitized$windows" = yesnono])

PKG_CHECK_MODULES([DEPS], [flac >= 1.4.0 sndfile ogg])
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])
# Only the tests use libebur128, as the judge of loudness.
PKG_CHECK_MODULES([EBUR128], [libebur128], [have_ebur128=yes], [have_ebur128=no])
AM_CONDITIONAL([HAVE_EBUR128], [test "$have_ebur128" = yes])

# Only for testing the Python package, whose module fits any version of Python that has a GIL.
PKG_CHECK_MODULES([PYTHON_API], [python3 >= 3.9], [have_python_api=yes], [have_python_api=no])
PYTHON_API_CFLAGS=$(echo " $PYTHON_API_CFLAGS" | sed 's/ -I/ -isystem /g')
AM_CONDITIONAL([HAVE_PYTHON_API],
    [test "$have_python_api$enable_shared$sanitized$windows" = yesyesnono])

AC_ARG_WITH([gstreamer],
    [AS_HELP_STRING([--with-gstreamer], [build the cuflacenc element @<:@default: if found@:>@])],
    [], [with_gstreamer=auto])
have_gstreamer=no
AS_IF([test "$with_gstreamer" != no && test "$enable_shared" = yes],
    [PKG_CHECK_MODULES([GSTREAMER], [gstreamer-audio-1.0 >= 1.20 gstreamer-tag-1.0],
        [have_gstreamer=yes], [:])])
AS_IF([test "$with_gstreamer$have_gstreamer" = yesno],
    [AC_MSG_ERROR([the element needs the shared library and the headers of GStreamer 1.20 or later])])
# As system headers, they are spared our warnings.
GSTREAMER_CFLAGS=$(echo " $GSTREAMER_CFLAGS" | sed 's/ -I/ -isystem /g')
AM_CONDITIONAL([HAVE_GSTREAMER], [test "$have_gstreamer" = yes])

AC_ARG_WITH([libav],
    [AS_HELP_STRING([--with-libav],
        [build the module for ALAC, WavPack and other codecs @<:@default: if found@:>@])],
    [], [with_libav=auto])
have_libav=no
AS_IF([test "$with_libav" != no && test "$enable_shared" = yes],
    [PKG_CHECK_MODULES([LIBAV], [libavformat >= 59.27 libavcodec >= 59.37 libavutil],
        [have_libav=yes], [:])])
AS_IF([test "$with_libav$have_libav" = yesno],
    [AC_MSG_ERROR([the module needs shared libraries and the headers of FFmpeg 5.1 or later])])
LIBAV_CFLAGS=$(echo " $LIBAV_CFLAGS" | sed 's/ -I/ -isystem /g')
AM_CONDITIONAL([HAVE_LIBAV], [test "$have_libav" = yes])
AS_IF([test "$windows" = no], [AC_SEARCH_LIBS([dlopen], [dl])
    THREADS=-pthread])
AC_SUBST([THREADS])

AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])
AM_CONDITIONAL([AARCH64], [test "$host_cpu" = aarch64])
CUFLAC_CUDA
CUFLAC_GPU_LIBFLAC

AC_CONFIG_FILES([Makefile cuflac.pc])
AC_OUTPUT

AC_MSG_NOTICE([

  cuflac $PACKAGE_VERSION
    Prefix ........ $prefix
    Compiler ...... $CC $CFLAGS
    CUDA .......... $cuda_summary
    libFLAC on it . $gpu_libflac_summary
    Other codecs .. $have_libav
    GStreamer ..... $have_gstreamer
    Check suites .. $have_check
])
