#!/bin/bash
# Runs the GPU tests, compute-sanitizer, a training and the benchmarks. Needs a GPU, CUDA and torch.
#
#   run.sh [--rehearse] [RESULTS]     logs and tables go to RESULTS (default: ./gpu-results)
#
# --rehearse checks the bundle itself where there is no GPU: it uses the CPU and lets the GPU tests skip.
set -u -o pipefail

device=cuda
if [[ ${1:-} == --rehearse ]]; then
  device=cpu
  shift
fi
bundle=$(dirname "$(realpath "$0")")
results=$(realpath -m "${1:-gpu-results}")
python=${PYTHON:-python3}
PATH=$PATH:/usr/local/cuda/bin

refuse() {
  echo "run.sh: $1" >&2
  exit 1
}

if [[ $device == cuda ]]; then
  nvidia-smi -L 2>/dev/null | grep -q GPU || refuse "no GPU was found; --rehearse checks the bundle without one"
fi
torch=$("$python" -c "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])" \
  2>/dev/null) || refuse "$python has no torch; set PYTHON to one that has"
mkdir -p "$results" || exit 1
# The torch wheel brings NVRTC too, in case the toolkit's is not on the library path.
libraries=$torch/lib:$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}$(printf ':%s' "$torch"/../nvidia/cu*/lib)

# step NAME SECONDS COMMAND...: runs the command with a time limit, and adds its verdict to the summary.
step() {
  local name=$1 limit=$2 start=$SECONDS verdict=passed
  shift 2
  LD_LIBRARY_PATH=$libraries timeout "$limit" "$@" >"$results/$name" 2>"$results/$name.err" || verdict="FAILED ($?)"
  if [[ $verdict == passed ]] && grep -q '^\[  SKIPPED' "$results/$name"; then
    [[ $device == cuda ]] && verdict="FAILED (skipped)" || verdict=skipped
  fi
  [[ -s $results/$name.err ]] || rm "$results/$name.err"
  printf '%-44s %4d s  %s\n' "$name" $((SECONDS - start)) "$verdict" | tee -a "$results/summary.txt"
}

echo "device: $device" | tee "$results/summary.txt"
[[ $device == cuda ]] && step machine.txt 20 nvidia-smi

# Most of the tests' time goes into compiling kernels, so they run side by side.
for program in "$bundle"/tests/*; do
  name=$(basename "$program")
  step "$name.log" 360 "$program" --gtest_filter='*Gpu*:*Cuda*' &

  # The sanitizers watch the project's own kernels, not torch's or whole runs.
  kernel_tests='--gtest_filter=*Gpu*-*Tensor*:*Training*:*TallestTiles*'
  [[ $device == cuda ]] || continue
  LD_LIBRARY_PATH=$libraries "$program" --gtest_list_tests "$kernel_tests" | grep '^  ' >/dev/null || continue
  for tool in memcheck racecheck synccheck initcheck; do
    # Rows are copied back with their padding, which nothing writes.
    [[ $tool == initcheck ]] && options=(--check-api-memory-access no) || options=()
    step "$name.$tool.log" 360 \
      compute-sanitizer --tool "$tool" --error-exitcode 1 "${options[@]}" "$program" "$kernel_tests" &
  done
done
wait

# From here on, one thing at a time: these are timed.
equipde=$bundle/bin/equipde
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
step sweep.csv 180 "$bundle/bin/gpu_sweep" "$device"
step layers.csv 300 "$bundle/bin/gpu_layers" "$device"
step train.json 90 "$equipde" train --device "$device" --json -o "$work/model.h5"
step train-paper.json 120 "$equipde" train --model se2-cnn --preset paper --steps 2 --device "$device" --json -o "$work/paper.h5"
for example in "$bundle"/examples/*.toml; do
  name=$(basename "$example" .toml)
  step "solve-$name.json" 30 "$equipde" solve "$example" --device "$device" --json -o "$work/$name.h5"
done
step solve-plate-euler.json 30 "$equipde" solve "$bundle/examples/plate.toml" --device "$device" --json \
  --set time.scheme=euler --set time.dt=1e-7 -o "$work/plate-euler.h5"

! grep -q FAILED "$results/summary.txt"
