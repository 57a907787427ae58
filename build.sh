#!/usr/bin/env bash
# Builds cuflac in build/, and then tries it or tests it. On Debian and Ubuntu it first installs the
# packages that are missing.
set -euo pipefail
cd "$(dirname "$0")"

BUILD_PACKAGES=(build-essential autoconf automake libtool pkg-config python3
    libflac-dev libsndfile1-dev libogg-dev libavformat-dev libavcodec-dev)
TEST_PACKAGES=(check flac libebur128-dev)
GPU_PACKAGES=(clang llvm) # to compile libFLAC for the GPU
WINDOWS_PACKAGES=(build-essential autoconf automake libtool pkg-config cmake ninja-build groff-base zip
    gcc-mingw-w64-x86-64-win32 mono-mcs "${GPU_PACKAGES[@]}")
RELEASE_PACKAGES=(debhelper lintian xz-utils)

usage() {
    cat <<'END'
usage: ./build.sh demo  [CONFIGURE_OPTION...]   build, then encode a synthesised clip
       ./build.sh check [CONFIGURE_OPTION...]   build, then run the tests
       ./build.sh windows [CONFIGURE_OPTION...] cross-build the zip for Windows, on Debian
       ./build.sh release [CONFIGURE_OPTION...] build every file of a release, on Debian 12
       ./build.sh packages [PACKAGE...]         only install what those need, and any others named
END
}

# cuflac cannot be built on every libflac-dev.
check_packages() {
    [[ $* != *libflac-dev* ]] || packaging/check-libflac
}

install_packages() {
    check_packages "$@"
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu, so install the equivalents of these yourself: $*"
        return
    fi
    local package installed missing=() as_root=()
    installed=$(installed_packages)
    for package; do
        grep -qxF "$package" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "build.sh: as root, run: apt-get install ${missing[*]}" >&2
            exit 1
        fi
        as_root=(sudo)
    fi
    # One unreachable source need not stop the installation, which fails by itself if it must.
    "${as_root[@]}" apt-get update -qq || true
    check_packages "$@" # now that apt knows what it would install
    echo "Installing ${missing[*]}"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# One a line, with the other names that they provide.
installed_packages() {
    dpkg-query -W -f '${db:Status-Status} ${Package}, ${Provides}\n' |
        sed -n 's/^installed //p' | tr -s ', ' '\n'
}

# A release has its configure script, and make keeps an existing one up to date.
bootstrap() {
    [[ -x configure && -f Makefile.in && -f build-aux/tap-driver.sh ]] || autoreconf --install
}

# Unpacks the system's source package of flac in build/flac-source, where configure looks for it.
fetch_flac_source() (
    command -v apt-get >/dev/null && mkdir -p build/sources && cd build/sources || return
    echo "Fetching flac's source"
    ../../packaging/fetch-sources flac && mv flac-*/ ../flac-source
)

configure() {
    (cd build && ../configure --quiet "$@")
}

has_cuda() {
    grep -q '^CUDA_TARGETS = .' build/Makefile
}

lacks_gpu_libflac() {
    has_cuda && ! grep -q '^GPU_LIBFLAC_VERSION = .' build/Makefile
}

build() {
    bootstrap
    mkdir -p build
    configure "$@"
    # Only a build with CUDA needs these two, and it can do without them.
    if lacks_gpu_libflac && [[ " $* " != *" --without-flac-source "* ]]; then
        (install_packages "${GPU_PACKAGES[@]}") || true
        [[ -d build/flac-source || " $* " == *" --with-flac-source="* ]] || fetch_flac_source || true
        configure "$@"
    fi
    make -C build --no-print-directory -j"$(nproc)"
}

advise() {
    has_cuda || cat <<'END'

This build encodes on the CPU only. For the GPU path, install NVIDIA's driver and the CUDA toolkit
(https://developer.nvidia.com/cuda-downloads), put nvcc on PATH, and run this again.
END
    ! lacks_gpu_libflac || cat <<END

libFLAC could not be compiled for the GPU: $(sed -n 's/^GPU_LIBFLAC_PROBLEM = //p' build/Makefile).
It verifies on the CPU instead, which makes a large job about three times as slow.
END
}

demo() {
    local clip=build/demo.wav backend=cpu reason
    python3 samples/make_clip.py "$clip"
    # Left to itself, cuflac would finish so short a clip before CUDA had started.
    if has_cuda; then
        if reason=$(build/cuflac --backend cuda --silent --force "$clip" 2>&1); then
            backend=cuda
        else
            echo "The GPU cannot be used here. $reason"
        fi
    fi
    echo "\$ build/cuflac --backend $backend --force $clip"
    build/cuflac --backend "$backend" --force "$clip"
    echo "The $backend back end wrote and verified ${clip%.wav}.flac."
}

action=${1-}
shift || true
case $action in
demo)
    install_packages "${BUILD_PACKAGES[@]}"
    build "$@"
    demo
    advise
    ;;
check)
    install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    build "$@"
    make -C build --no-print-directory -j"$(nproc)" check VERBOSE=1
    advise
    ;;
windows)
    install_packages "${WINDOWS_PACKAGES[@]}"
    bootstrap
    packaging/make-zip "$@"
    ;;
release)
    install_packages "${BUILD_PACKAGES[@]}" "${WINDOWS_PACKAGES[@]}" "${RELEASE_PACKAGES[@]}"
    bootstrap
    packaging/release "$@"
    ;;
packages) install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "$@" ;;
-h | --help) usage ;;
*)
    usage >&2
    exit 1
    ;;
esac
