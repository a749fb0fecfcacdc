#!/usr/bin/env bash
# Usage: roundness.sh PROGRAM FOLDER
# Makes the figures and pictures of docs/roundness.md.
set -euo pipefail
program=$1
folder=$2

# Usage: compare CASE LEVEL
compare() {
  printf '\n== examples/roundness/%s.toml ==\n' "$1"
  "$program" compare "$(dirname "$0")/../examples/roundness/$1.toml" --roundness "$2" \
    --operators fd2,iso2,iso4,fd8,learned -o "$folder/$1" --overwrite
}

mkdir -p "$folder"
compare ring-wave 0.05
compare growing-front 0.5
compare curvature-flow 0
