# shellcheck shell=bash
# What the other scripts share. It moves to the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# shellcheck disable=SC2034
BUILD_PACKAGES=(build-essential cmake ninja-build pkg-config libyaml-dev libjansson-dev librandom123-dev
    libhdf5-dev zlib1g-dev libglfw3-dev libimgui-dev libepoxy-dev libegl1 libgl1 libpng-dev libfreetype-dev fonts-dejavu-core libgl1-mesa-dri
    libopenmpi-dev openmpi-bin libsbml5-dev libfftw3-dev libtiff-dev libexpat1-dev python3-venv)

# Installs those of the Debian packages that are missing. Elsewhere it lists them, and lets the build find out.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu. If the build fails, install your system's versions of: $*" >&2
        return
    fi
    local missing=() as_root=() package
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || { echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2 && exit 1; }
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

build() {
    cmake --preset "$1"
    cmake --build --preset "$1"
}

use_compiler_cache() {
    command -v ccache >/dev/null || return 0
    export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER=ccache
    export CCACHE_BASEDIR=$PWD
}

# For the tests and the lint.
install_python_tools() {
    cmp -s tests/requirements.txt build/venv/requirements.txt && return
    python3 -m venv build/venv
    build/venv/bin/pip install --quiet --requirement tests/requirements.txt
    cp tests/requirements.txt build/venv/
}
