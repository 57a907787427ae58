# One Makefile for the whole tree. Each folder lists its own files in a local.am.
ACLOCAL_AMFLAGS = -I m4

# The search gives the same bytes everywhere only if no compiler fuses a multiply with an add.
AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir) $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -fvisibility=hidden $(WARNINGS)

bin_PROGRAMS =
EXTRA_PROGRAMS =
EXTRA_DIST = COPYING README.md build.sh
CLEANFILES =

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = cuflac.pc

if HAVE_CUDA
AM_DISTCHECK_CONFIGURE_FLAGS = --with-cuda --with-cuda-archs='$(CUDA_ARCHS)' NVCC='$(NVCC)'
else
AM_DISTCHECK_CONFIGURE_FLAGS = --without-cuda
endif

# One set of flags with which clang-tidy, run in the build folder, can read every C file.
.PHONY: print-lint-flags
print-lint-flags:
	@echo $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(GSTREAMER_CFLAGS) $(AM_CFLAGS) $(AVX2) \
		-DTESTED_SET=ISA_AVX2 -I$(srcdir)/tests/cuda/emulator

include src/local.am
include cuda/local.am
include bindings/local.am
include samples/local.am
include doc/local.am
include tests/local.am
