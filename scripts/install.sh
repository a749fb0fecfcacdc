#!/usr/bin/env bash
# Usage: install.sh build | python | lint | bench | peers NAME REQUIREMENTS
# Installs what that job lacks: system packages with apt, Python packages into environments under .deps/.
set -euo pipefail
cd "$(dirname "$0")/.."

build_packages=(
  g++ cmake ninja-build python3 python3-venv fonts-dejavu-core
  libcli11-dev libcsv-dev libeigen3-dev libfmt-dev libgif-dev libhdf5-dev libhwy-dev libpng-dev libxbyak-dev
  libcairo2-dev liblzf-dev libnetcdf-dev libtiff-dev libzip-dev
  libtomlplusplus-dev nlohmann-json3-dev zlib1g-dev libopenmpi-dev openmpi-bin libgmock-dev libgtest-dev
)
lint_packages=(git clang-format-22 clang-tidy-22 libomp-22-dev)

fail() {
  echo "install.sh: $*" >&2
  exit 1
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "install.sh: there is no apt here; assuming the equivalents of: $*" >&2
    return
  fi
  local missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq || echo "install.sh: using the package lists at hand" >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" ||
    fail "apt could not install all of: ${missing[*]}. $advice"
}

# Usage: require_version PACKAGE LEAST
require_version() {
  local version
  version=$(dpkg-query -W -f '${Version}\n' "$1" 2>/dev/null | head -n 1) || return 0
  [[ -z $version ]] || dpkg --compare-versions "$version" ge "$2" || fail "$1 is $version, but $2 is needed. $advice"
}

# Usage: pip_install ENVIRONMENT ARGUMENT...
pip_install() {
  local environment=.deps/$1
  shift
  [[ -x $environment/bin/pip ]] || python3 -m venv "$environment"
  "$environment/bin/python" -m pip install --disable-pip-version-check "$@"
}

# Usage: has_torch PYTHON. The minimum is that of cmake/find_torch.cmake.
has_torch() {
  local version
  version=$("$1" -c 'import importlib.metadata as m; print(m.version("torch"))' 2>/dev/null) &&
    printf '2.11\n%s\n' "$version" | sort --version-sort --check=quiet
}

# Usage: share_torch ENVIRONMENT. Lets it import the torch that the build job found or installed.
share_torch() {
  local owner=python3 site
  has_torch python3 || owner=.deps/torch/bin/python
  site=$(".deps/$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  $owner -c 'import importlib.metadata as m; print(m.distribution("torch").locate_file("").resolve())' >"$site/torch.pth"
}

advice="Use Debian 12, Ubuntu 24.04 or newer, or bring your own dependencies and call CMake."
case ${1:-} in
  build)
    install_packages "${build_packages[@]}"
    require_version libhwy-dev 1.0
    has_torch python3 || has_torch .deps/torch/bin/python || pip_install torch torch==2.11.0
    ;;
  python)
    install_packages python3-dev
    pip_install python --quiet -r tests/python/requirements.txt
    share_torch python
    ;;
  lint)
    advice="If this system has no LLVM 22, add the LLVM project's apt repository. Only make lint needs it."
    install_packages "${lint_packages[@]}"
    pip_install lint --quiet -r scripts/lint-requirements.txt
    ;;
  bench)
    install_packages time
    pip_install bench --quiet -r bench/speed/requirements.txt
    share_torch bench
    ;;
  peers)
    pip_install "$2" --quiet -r "$3"
    ;;
  *)
    fail "give build, python, lint, bench or peers"
    ;;
esac
