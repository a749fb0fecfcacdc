#!/usr/bin/env bash
# Builds equipde and reproduces the paper's experiments. The options are those of reproduce.py.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
make -C "$root" program >&2
(cd "$root" && bash scripts/install.sh peers paper bench/paper/requirements.txt >&2)
exec "$root/.deps/paper/bin/python" "$root/bench/paper/reproduce.py" "$@"
