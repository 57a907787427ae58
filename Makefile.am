# One Makefile for the whole tree. Each folder lists its own files in a local.am.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir) $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 $(THREADS) -fvisibility=hidden $(WARNINGS)

# The search gives the same bytes everywhere only if no compiler reorders its arithmetic, or fuses a
# multiply with an add. So these flags come after the user's. Linking with -Ofast or -ffast-math
# would also change the arithmetic of any program that loads the library.
exact = $(patsubst -Ofast,-O3,$(filter-out -ffast-math -funsafe-math-optimizations,$(1)))
override CFLAGS := $(call exact,$(CFLAGS)) -fno-fast-math -ffp-contract=off
override LDFLAGS := $(call exact,$(LDFLAGS))

bin_PROGRAMS =
EXTRA_PROGRAMS =
EXTRA_DIST = build.sh
nobase_dist_doc_DATA = CHANGELOG.md CONTRIBUTING.md COPYING README.md
CLEANFILES =
check_DATA =

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = cuflac.pc

if HAVE_CUDA
AM_DISTCHECK_CONFIGURE_FLAGS = --with-cuda --with-cuda-archs='$(CUDA_ARCHS)' NVCC='$(NVCC)' \
	--with-flac-source='$(FLAC_SOURCE)'
else
AM_DISTCHECK_CONFIGURE_FLAGS = --without-cuda
endif

# One set of flags with which clang-tidy, run in the build folder, can read every C file.
.PHONY: print-lint-flags
print-lint-flags:
	@echo $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(GSTREAMER_CFLAGS) $(LIBAV_CFLAGS) $(AM_CFLAGS) \
		$(PYTHON_API_CFLAGS) $(AVX2) -DTESTED_SET=ISA_AVX2 -I$(srcdir)/tests/cuda/emulator $(CUDA_INCLUDES)

include src/local.am
include cuda/local.am
include bindings/local.am
include cmake/local.am
include samples/local.am
include doc/local.am
include packaging/local.am
include tests/local.am
