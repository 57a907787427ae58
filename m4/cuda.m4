# CUFLAC_CUDA: finds nvcc and the static CUDA runtime, and picks the GPU architectures.
AC_DEFUN([CUFLAC_CUDA], [
AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
        [build the GPU back end with the CUDA toolkit in DIR @<:@default: if found@:>@])],
    [], [with_cuda=auto])
AC_ARG_WITH([cuda-archs],
    [AS_HELP_STRING([--with-cuda-archs="75 86"],
        [compute capabilities that get native code @<:@default: all from 7.5 up@:>@])],
    [], [with_cuda_archs="75 80 86 89 90 100 120"])
AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [more flags for the CUDA compiler])

have_cuda=no
cuda_summary="no (--without-cuda)"
AS_IF([test "$with_cuda" != no], [
    AS_CASE([$with_cuda],
        [yes|auto], [cuda_path="$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:/opt/cuda/bin"],
        [cuda_path="$with_cuda/bin"])
    AC_PATH_PROG([NVCC], [nvcc], [], [$cuda_path])
    cuda_summary="no (nvcc was not found: install the CUDA toolkit for the GPU path)"
])

AS_IF([test "$with_cuda" != no && test -n "$NVCC"], [
    AC_MSG_CHECKING([whether nvcc compiles a kernel])
    echo '__global__ void kernel() {}' >conftest.cu
    AS_IF([$NVCC $NVCCFLAGS -arch=sm_75 -c conftest.cu -o conftest.o >&AS_MESSAGE_LOG_FD 2>&1],
        [have_cuda=yes], [cuda_summary="no ($NVCC does not work: see config.log)"])
    rm -f conftest.cu conftest.o
    AC_MSG_RESULT([$have_cuda])
])

AS_IF([test "$have_cuda" = yes], [
    # The runtime is linked statically and loads the driver on first use, so the same binary runs
    # on a machine without one.
    cuda_home=$(dirname "$(dirname "$(realpath "$NVCC")")")
    CUDA_LIBS="-lcudart_static -ldl -lrt"
    for cuda_dir in "$cuda_home/lib64" "$cuda_home/lib"; do
        AS_IF([test -f "$cuda_dir/libcudart_static.a"], [CUDA_LIBS="-L$cuda_dir $CUDA_LIBS"; break])
    done

    # PTX for the oldest card lets the driver compile for any that has no native code here.
    CUDA_TARGETS="-gencode=arch=compute_75,code=compute_75"
    cuda_summary="$NVCC, PTX and native code for"
    for cuda_arch in $with_cuda_archs; do
        AS_IF([$NVCC --list-gpu-code | grep -qx "sm_$cuda_arch"], [
            CUDA_TARGETS="$CUDA_TARGETS -gencode=arch=compute_$cuda_arch,code=sm_$cuda_arch"
            cuda_summary="$cuda_summary sm_$cuda_arch"
        ])
    done
], [test "$with_cuda" != no && test "$with_cuda" != auto], [
    AC_MSG_ERROR([CUDA was asked for, but the check says: $cuda_summary])
])

AC_SUBST([CUDA_LIBS])
AC_SUBST([CUDA_TARGETS])
AC_SUBST([CUDA_ARCHS], [$with_cuda_archs])
AM_CONDITIONAL([HAVE_CUDA], [test "$have_cuda" = yes])
])
