# _CUFLAC_CUDA_RUNTIME: sets cuda_libs and cuda_includes. The runtime is linked statically and loads the driver on
# first use, so the same binary runs on a machine without one. The nvcc on PATH can be a script far
# from its toolkit, so it is asked where it would look itself. Some toolkits are not laid out as it
# says, and some keep the runtime where the linker looks anyway.
AC_DEFUN([_CUFLAC_CUDA_RUNTIME], [
cuda_steps=$($NVCC $NVCCFLAGS --dryrun conftest.o 2>&1)
cuda_top=$(AS_ECHO(["$cuda_steps"]) | sed -n 's/^.\$ TOP=//p')
cuda_dirs=$(AS_ECHO(["$cuda_steps"]) | sed -n 's/^.\$ LIBRARIES=//p' | sed 's/"//g; s/ -L/ /g')
cuda_includes=$(AS_ECHO(["$cuda_steps"]) | sed -n 's/^.\$ INCLUDES=/ /p' |
    sed 's/"//g; s/ -I/ -idirafter /g')
cuda_libs="-lcudart_static -ldl -lrt"
for cuda_dir in $cuda_dirs ${cuda_top:+"$cuda_top/lib64" "$cuda_top/lib"}; do
    AS_IF([test -f "$cuda_dir/libcudart_static.a"],
        [cuda_libs="-L$(cd -P "$cuda_dir" && pwd) $cuda_libs"; break])
done
])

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
AC_ARG_ENABLE([cuda-driver-api],
    [AS_HELP_STRING([--enable-cuda-driver-api],
        [call NVIDIA's driver with no CUDA run time @<:@default: only for Windows@:>@])],
    [], [AS_CASE([$host_os], [mingw*], [enable_cuda_driver_api=yes], [enable_cuda_driver_api=no])])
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
    AC_MSG_CHECKING([whether a program with a kernel builds])
    _CUFLAC_CUDA_RUNTIME
    echo '__global__ void kernel() {} int main() { kernel<<<1, 1>>>(); }' >conftest.cu
    AS_IF([! $NVCC $NVCCFLAGS --compiler-options=-fPIC,-fno-exceptions,-fno-threadsafe-statics \
                -arch=sm_75 -c conftest.cu -o conftest.o >&AS_MESSAGE_LOG_FD 2>&1],
            [cuda_summary="no ($NVCC does not work: see config.log)"],
        [test "$enable_cuda_driver_api" = yes],
            [have_cuda=yes cuda_libs=],
        [! $CC $CFLAGS $LDFLAGS -pthread conftest.o $cuda_libs -o conftest >&AS_MESSAGE_LOG_FD 2>&1],
            [cuda_summary="no (libcudart_static.a does not link: put -L and its folder in LDFLAGS)"],
        [have_cuda=yes])
    rm -f conftest.cu conftest.o conftest
    AC_MSG_RESULT([$have_cuda])
])

AS_IF([test "$have_cuda" = yes], [
    CUDA_LIBS=$cuda_libs
    CUDA_INCLUDES=$cuda_includes

    # PTX for the oldest card lets the driver compile for any that has no native code here.
    CUDA_TARGETS="-gencode=arch=compute_75,code=compute_75"
    cuda_summary="$NVCC, PTX and native code for"
    for cuda_arch in $with_cuda_archs; do
        AS_IF([$NVCC --list-gpu-code | grep -qx "sm_$cuda_arch"], [
            CUDA_TARGETS="$CUDA_TARGETS -gencode=arch=compute_$cuda_arch,code=sm_$cuda_arch"
            cuda_summary="$cuda_summary sm_$cuda_arch"
        ])
    done
    AS_IF([test "$enable_cuda_driver_api" = yes], [cuda_summary="$cuda_summary, by the driver API"])

    # nvcc 12.8 has the tighter mode too, but not all drivers for CUDA 12 can read it.
    CUDA_COMPRESSION=-Xfatbin=-compress-all
    cuda_major=$($NVCC --version | sed -n 's/.*release \([[0-9]]*\).*/\1/p')
    AS_IF([test "${cuda_major:-0}" -ge 13],
        [CUDA_COMPRESSION="$CUDA_COMPRESSION --compress-mode=size"])
], [test "$with_cuda" != no && test "$with_cuda" != auto], [
    AC_MSG_ERROR([CUDA was asked for, but the check says: $cuda_summary])
])

AC_SUBST([CUDA_LIBS])
AC_SUBST([CUDA_INCLUDES])
AC_SUBST([CUDA_TARGETS])
AC_SUBST([CUDA_COMPRESSION])
AC_SUBST([CUDA_ARCHS], [$with_cuda_archs])
AM_CONDITIONAL([HAVE_CUDA], [test "$have_cuda" = yes])
AM_CONDITIONAL([CUDA_RUNTIME], [test "$have_cuda$enable_cuda_driver_api" = yesno])
AM_CONDITIONAL([CUDA_DRIVER_API], [test "$have_cuda$enable_cuda_driver_api" = yesyes])
])
