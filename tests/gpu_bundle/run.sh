#!/bin/bash
# Runs the bundle's steps with the Python that has torch: PYTHON, or else python3. See run.sh --help.
exec "${PYTHON:-python3}" -B "$(dirname "$(realpath "$0")")/runner.py" "$@"
