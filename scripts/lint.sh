#!/usr/bin/env bash
# Usage: lint.sh BUILD_FOLDER JOBS
# Runs every linter on every source, and fails at the end if any of them complained.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
tools=.deps/lint/bin
status=0

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

sources '*.[ch]pp' '*.h' '*.cu' '*.cuh' | xargs -0 clang-format-22 --dry-run --Werror || status=1
sources '*.[ch]pp' '*.cu' '*.cuh' | xargs -0 python3 scripts/check_layers.py || status=1
sources '*.py' '*.pyi' | xargs -0 $tools/ruff check || status=1
sources '*.py' '*.pyi' | xargs -0 $tools/ruff format --check || status=1
sources '*.py' ':!tests' ':!python' | xargs -0 $tools/mypy --strict --ignore-missing-imports || status=1
$tools/mypy --strict --python-executable .deps/python/bin/python python || status=1
sources '*.cpp' '*.cu' '*.cuh' | xargs -0 python3 scripts/clang_tidy.py --build "$1" --jobs "$2" || status=1
exit $status
