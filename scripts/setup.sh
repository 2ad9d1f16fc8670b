# Sourced by the other scripts: moves to the root of the tree, and installs what is missing.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(gcc libc6-dev binutils meson ninja-build pkg-config python3 libtcc-dev libffi-dev libjansson-dev
    libzip-dev libdlpack-dev libprotobuf-c-dev protobuf-c-compiler libcriterion-dev)
venv=.cache/venv

# Installs those of the named Debian packages that are missing.
need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so nothing is installed. The equivalents of these are needed: $*"
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing with apt-get: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Puts a Python with the packages of scripts/requirements.txt first on the PATH.
need_python() {
    if ! cmp -s scripts/requirements.txt $venv/requirements.txt; then
        need_packages python3-venv python3-dev
        echo "Installing with pip into $venv: $(xargs <scripts/requirements.txt)"
        python3 -m venv $venv
        $venv/bin/pip install --quiet --no-compile --disable-pip-version-check -r scripts/requirements.txt
        cp scripts/requirements.txt $venv/
    fi
    PATH=$PWD/$venv/bin:$PATH
}

# configure FOLDER [OPTION]...
configure() {
    [[ -f $1/build.ninja ]] || meson setup "$@"
}

# Configures build/ with the Python package, for the Python of need_python.
configure_with_python() {
    need_python
    local option=-Dpython=$PWD/$venv/bin/python3
    configure build "$option" "$@"
    [[ -d build/python ]] || meson setup --reconfigure build "$option"
}
