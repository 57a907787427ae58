# One Makefile for the whole tree. Each part lists its own files in a fragment.
ACLOCAL_AMFLAGS = -I m4

# The search gives the same bytes everywhere only if no compiler fuses a multiply with an add.
AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir) $(DEPS_CFLAGS) $(INPUT_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -fvisibility=hidden $(WARNINGS)

include_HEADERS = src/cuflac.h
bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
EXTRA_DIST = COPYING README.md build.sh doc/architecture.md doc/compression.md \
	doc/performance.md doc/reliability.md doc/size-speed.svg
CLEANFILES =
TESTS =

# The whole library with its private symbols, which the Check suites link against.
noinst_LTLIBRARIES = libinternal.la
libinternal_la_SOURCES = src/base/clock.h src/base/error.c src/base/error.h src/base/numbers.h \
	src/base/pcm.h src/base/wait.h
libinternal_la_LIBADD = $(DEPS_LIBS) $(INPUT_LIBS) -lm

lib_LTLIBRARIES = libcuflac.la
libcuflac_la_SOURCES =
libcuflac_la_LIBADD = libinternal.la
libcuflac_la_LDFLAGS = -version-info 1:0:0 -no-undefined -export-symbols-regex '^cuflac_'
if !SANITIZED
libcuflac_la_LDFLAGS += -Wl,-z,defs
endif

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = cuflac.pc

if !HAVE_CHECK
$(tests_libsupport_la_OBJECTS): missing-check
missing-check:
	@echo "The tests need the Check library: install it, and run configure again." >&2; false
endif

check_LTLIBRARIES = tests/libsupport.la
tests_libsupport_la_SOURCES = tests/support/main.c tests/support/suite.h
tests_libsupport_la_LIBADD = libinternal.la $(CHECK_LIBS)
AM_CPPFLAGS += $(CHECK_CFLAGS)

# A test program that names no sources or libraries is a Check suite in the .c file of its name.
LDADD = tests/libsupport.la

TEST_EXTENSIONS = .py .sh
PY_LOG_COMPILER = $(PYTHON) -B
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = \
	export CC='$(CC)' CUFLAC='$(abs_builddir)/cuflac' CUFLAC_SOURCE='$(abs_srcdir)' \
	CUFLAC_BUILD='$(abs_builddir)' PYTHONPATH='$(abs_srcdir)/tests/support';

if HAVE_CUDA
AM_DISTCHECK_CONFIGURE_FLAGS = --with-cuda --with-cuda-archs='$(CUDA_ARCHS)' NVCC='$(NVCC)'
else
AM_DISTCHECK_CONFIGURE_FLAGS = --without-cuda
endif

# One set of flags with which clang-tidy, run in the build folder, can read every C file.
.PHONY: print-lint-flags
print-lint-flags:
	@echo $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(GSTREAMER_CFLAGS) $(AM_CFLAGS) $(CORE_LINT_FLAGS)

include src/pipeline/pipeline.am
include src/encoder/encoder.am
include src/input/input.am
include src/files/files.am
include samples/samples.am
