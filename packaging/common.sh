# shellcheck shell=bash disable=SC2034 # the scripts that include this file use its variables
# What the scripts in this folder share. Each runs from the top of the source tree.
set -euo pipefail
source=$PWD
version=$(sed -n 's/^AC_INIT(\[cuflac\], \[\(.*\)\])/\1/p' configure.ac)
release=$source/build/release
jobs=${JOBS:-$(nproc)}

# Tools, libraries and test systems take minutes to make, so they outlive the build folder.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/cuflac
mkdir -p "$cache" "$release"

# Shows a command's output only if it fails.
quietly() {
    local log
    log=$("$@" 2>&1) || { tail -n 40 <<<"$log" >&2 && return 1; }
}

# cached NAME RECIPE COMMAND...: runs the command to fill $cache/NAME, unless the same recipe has
# filled it before. RECIPE is any text that changes when the folder's contents should.
cached() (
    local folder=$cache/$1 stamp
    stamp=$(cksum <<<"$2")
    exec 9>"$folder.lock" && flock 9
    [[ -f $folder.stamp && $(<"$folder.stamp") == "$stamp" && -d $folder ]] && return
    echo "Making $folder"
    rm -rf "$folder" "$folder.stamp"
    "${@:3}"
    echo "$stamp" >"$folder.stamp"
)

# from_conda NAME PACKAGE...: installs packages from conda-forge in $cache/NAME.
from_conda() {
    if ! command -v micromamba >/dev/null; then
        echo "This needs micromamba on PATH: see https://mamba.readthedocs.io" >&2
        exit 1
    fi
    cached "$1" "$*" micromamba create -qy -p "$cache/$1" -c conda-forge "${@:2}"
}

# cross_compile_for linux|windows: exports the compiler's names, and builds cuflac's dependencies
# with it in the folder $libraries.
cross_compile_for() {
    if [[ $1 == windows ]]; then
        # This variant uses Windows' own threads, so that nothing needs MinGW's libwinpthread.
        export HOST=x86_64-w64-mingw32
        export CC=$HOST-gcc-win32
    else
        # The wheel is built with the oldest Python that it supports.
        tools=$cache/tools
        from_conda tools gcc_impl_linux-64=14 sysroot_linux-64=2.28 patchelf \
            python=3.9 pip setuptools wheel auditwheel
        export HOST=x86_64-conda-linux-gnu PATH=$PATH:$tools/bin
        export CC=$HOST-gcc
    fi
    libraries=$cache/$1-libraries
    cached "$1-libraries" "$(<"$source/packaging/build-libraries")" \
        "$source/packaging/build-libraries" "$1" "$libraries"
    export PKG_CONFIG="pkg-config --static" PKG_CONFIG_LIBDIR=$libraries/lib/pkgconfig PKG_CONFIG_PATH=
}

# cross_configure FOLDER OPTION...: enters a build folder, and configures it for that compiler.
cross_configure() {
    # make would not notice other options or libraries, so then the build starts afresh.
    local recipe
    recipe="${*:2} $(<"$libraries.stamp")"
    [[ -f $1/recipe && $(<"$1/recipe") == "$recipe" ]] || rm -rf "$1"
    mkdir -p "$1" && cd "$1"
    echo "$recipe" >recipe
    "$(realpath --relative-to=. "$source")/configure" --quiet --host="$HOST" --disable-static \
        --with-libav --without-gstreamer --enable-cuda-driver-api \
        --with-flac-source="$libraries/flac-source" CFLAGS=-O2 "${@:2}"
}

# copy_licences FOLDER: those of cuflac and of the libraries that are linked into it.
copy_licences() {
    mkdir -p "$1"
    cp "$libraries"/licences/* "$1"
    cp "$source/COPYING" "$1/cuflac.txt"
}
