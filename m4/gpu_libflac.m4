# _CUFLAC_FLAC_VERSION(FOLDER): sets flac_version to that of flac's source there, or to nothing.
AC_DEFUN([_CUFLAC_FLAC_VERSION], [
flac_version=$(sed -n 's/^project(FLAC VERSION \([[0-9.]]*\).*/\1/p' "$1/CMakeLists.txt" 2>/dev/null)
])

# CUFLAC_GPU_LIBFLAC: finds flac's source and a clang that compiles it for a GPU. Follows CUFLAC_CUDA.
AC_DEFUN([CUFLAC_GPU_LIBFLAC], [
AC_ARG_WITH([flac-source],
    [AS_HELP_STRING([--with-flac-source=DIR],
        [run the decoder from this source of flac 1.4.2 to 1.5 on the GPU
         @<:@default: flac-source in the build folder, where build.sh puts it@:>@])],
    [], [with_flac_source=yes])
AC_ARG_VAR([CLANG], [the clang that compiles libFLAC for the GPU])

AS_CASE([$with_flac_source], [yes], [FLAC_SOURCE=flac-source], [FLAC_SOURCE=$with_flac_source])
_CUFLAC_FLAC_VERSION([$FLAC_SOURCE])
GPU_LIBFLAC_PROBLEM=
AS_IF([test "$have_cuda" = no], [GPU_LIBFLAC_PROBLEM="there is no CUDA"],
    [test "$with_flac_source" = no], [GPU_LIBFLAC_PROBLEM="--without-flac-source was given"],
    [AS_CASE([$flac_version],
        [1.4.[[2-9]]|1.5.*], [],
        [""], [GPU_LIBFLAC_PROBLEM="$FLAC_SOURCE does not hold the source of flac: see --with-flac-source"],
        [GPU_LIBFLAC_PROBLEM="$FLAC_SOURCE has flac $flac_version, not 1.4.2 to 1.5"])])

# Trying the real thing takes a few seconds, and finds whatever this clang or its tools lack.
AS_IF([test -z "$GPU_LIBFLAC_PROBLEM"], [
    FLAC_SOURCE=$(cd "$FLAC_SOURCE" && pwd)
    AC_PATH_PROG([CLANG], [clang])
    AC_MSG_CHECKING([whether libFLAC $flac_version compiles for a GPU])
    AS_IF([test -z "$CLANG"], [GPU_LIBFLAC_PROBLEM="clang was not found"],
        [! { CLANG=$CLANG "$srcdir/cuda/libflac/compile" "$FLAC_SOURCE" "$flac_version" conftest.ptx &&
                $NVCC $NVCCFLAGS -gencode=arch=compute_75,code=compute_75 --fatbin conftest.ptx \
                    -o conftest.fatbin; } >&AS_MESSAGE_LOG_FD 2>&1],
            [GPU_LIBFLAC_PROBLEM="$CLANG or its llvm-link, opt and llc do not work: see config.log"])
    rm -f conftest.ptx conftest.fatbin
    AS_IF([test -z "$GPU_LIBFLAC_PROBLEM"], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
])

AS_IF([test -z "$GPU_LIBFLAC_PROBLEM"],
    [GPU_LIBFLAC_VERSION=$flac_version
     gpu_libflac_summary="$flac_version, from $FLAC_SOURCE"],
    [GPU_LIBFLAC_VERSION= gpu_libflac_summary="no ($GPU_LIBFLAC_PROBLEM)"])
AS_IF([test "$have_cuda$GPU_LIBFLAC_VERSION" = yes], [gpu_libflac_summary="$gpu_libflac_summary
                    The CPU will verify, which makes a large job about three times as slow."])

AC_DEFINE_UNQUOTED([GPU_LIBFLAC_VERSION], ["$GPU_LIBFLAC_VERSION"],
    [The version of libFLAC that the GPU runs, or "" for none.])
AC_SUBST([GPU_LIBFLAC_VERSION])
AC_SUBST([GPU_LIBFLAC_PROBLEM])
AC_SUBST([FLAC_SOURCE])
AM_CONDITIONAL([GPU_LIBFLAC], [test -n "$GPU_LIBFLAC_VERSION"])
])
