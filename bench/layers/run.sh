#!/usr/bin/env bash
# Usage: run.sh [OPTION]...   Installs e2cnn, builds the layers, and times both; --help lists the options.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=${BUILD:-build}

make python-packages configure BUILD="$build" >&2
cmake --build "$build" --target equipde_python >&2
PIP_NO_DEPS=1 bash scripts/install.sh peers layers bench/layers/requirements.txt >&2
peer=$(.deps/layers/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
PYTHONPATH=$build/python:$peer exec .deps/python/bin/python bench/layers/compare_layers.py "$@"
