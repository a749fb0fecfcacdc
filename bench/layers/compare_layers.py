"""Times one float32 layer in equipde, in its dense baseline and in e2cnn, turn by turn."""

import argparse
import ctypes
import itertools
import re
import statistics
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import e2cnn.gspaces
import e2cnn.nn
import torch

from equipde import nn

Forward = Callable[[torch.Tensor], torch.Tensor]
Step = Callable[[], None]

CONTESTANTS = ("equipde", "dense", "e2cnn")
DENSE_METHOD = 2
M_ARENA_MAX = -8


@dataclass(frozen=True)
class Variant:
    """A group convolution's options."""

    padding: Literal["same", "circular"] = "same"
    stride: int = 1
    mirrors: bool = False


VARIANTS = {
    "plain": Variant(),
    "circular": Variant(padding="circular"),
    "stride": Variant(stride=2),
    "mirrors": Variant(mirrors=True),
}

# The layers without filters, each with e2cnn's counterpart. They have no dense baseline.
OTHERS: dict[str, tuple[Callable[[nn.FieldType], nn.Layer], Callable[[Any], Any]]] = {
    "pooling": (partial(nn.SpatialPooling, pooling="max"), partial(e2cnn.nn.PointwiseMaxPool, kernel_size=2)),
    "upsampling": (nn.Upsampling, partial(e2cnn.nn.R2Upsampling, scale_factor=2)),
    "normalization": (nn.BatchNormalization, e2cnn.nn.InnerBatchNorm),
    "dropout": (partial(nn.Dropout, per_cell=True), e2cnn.nn.FieldDropout),
}


class Contestants:
    """One layer in each library, with the same number of weights."""

    def __init__(self, options: argparse.Namespace, layer: str, fields: int) -> None:
        self.window = options.window
        self.variant = VARIANTS.get(layer, Variant())
        self.has_dense = layer in VARIANTS and not self.variant.mirrors and not options.without_dense
        scalars = nn.Representation.trivial(fields)
        own_type = nn.FieldType.on_group(options.orientations, scalars, mirrors=self.variant.mirrors)
        space = (e2cnn.gspaces.FlipRot2dOnR2 if self.variant.mirrors else e2cnn.gspaces.Rot2dOnR2)(
            options.orientations
        )
        self.elements = space.regular_repr.size
        self.peer_type = e2cnn.nn.FieldType(space, fields * [space.regular_repr])
        if layer in OTHERS:
            self.ours, self.peer = OTHERS[layer][0](own_type), OTHERS[layer][1](self.peer_type)
        else:
            self.ours = nn.GroupConvolution(
                own_type, scalars, self.window, self.variant.padding, stride=self.variant.stride
            )
            self.peer = self.peer_convolution()
            assert self.peer.weights.numel() == self.ours.weight.numel()
        self.ours.to(options.device)
        self.peer.to(options.device)

    def peer_convolution(self) -> Any:
        # e2cnn indexes with uint8 masks. Its own initialization is slow, and does not affect these timings.
        with warnings.catch_warnings(action="ignore"):
            peer = e2cnn.nn.R2Conv(
                self.peer_type,
                self.peer_type,
                self.window,
                padding=self.window // 2,
                stride=self.variant.stride,
                padding_mode="circular" if self.variant.padding == "circular" else "zeros",
                initialize=False,
            )
        torch.nn.init.normal_(peer.weights, std=0.01)
        return peer

    def dense(self, fields: torch.Tensor) -> torch.Tensor:
        circular = self.variant.padding == "circular"
        output = torch.ops.equipde.convolve(
            fields,
            self.ours.weight,
            self.window,
            self.window // 2,
            DENSE_METHOD,
            self.variant.stride,
            circular,
        )
        return output.add_(self.ours.bias.view(-1, 1, 1, 1))

    def e2cnn(self, fields: torch.Tensor) -> torch.Tensor:
        output = self.peer(e2cnn.nn.GeometricTensor(fields.flatten(1, 2), self.peer_type))
        return output.tensor.unflatten(1, fields.shape[1:3])

    def steps(self, fields: torch.Tensor, backward: bool) -> dict[str, Step]:
        self.ours.train(backward)
        self.peer.train(backward)  # Otherwise it expands its filters once, here.
        gradient = self.ours(fields).detach() if backward else None

        def step(forward: Forward, module: Any) -> None:
            with torch.set_grad_enabled(backward):
                output = forward(fields)
            if backward:
                torch.autograd.grad(output, [fields, *module.parameters()], gradient)
            if fields.is_cuda:
                torch.cuda.synchronize()

        return {
            "equipde": partial(step, self.ours, self.ours),
            **({"dense": partial(step, self.dense, self.ours)} if self.has_dense else {}),
            "e2cnn": partial(step, self.e2cnn, self.peer),
        }


def peak_mebibytes(step: Step, device: str) -> float:
    """What a step needs beyond the layer and its input."""
    if device == "cuda":
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        step()
        return float(torch.cuda.max_memory_allocated() - before) / 2**20

    def high_water_mark() -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    start = high_water_mark()
    with ThreadPoolExecutor(1) as thread:  # A new thread has no scratch memory left from earlier steps.
        thread.submit(step).result()
        return high_water_mark() - start


def measure(steps: dict[str, Step], options: argparse.Namespace) -> list[str]:
    """Median times and peak memory. Steps longer than the time allowed run once, for both figures."""
    clock = time.process_time if options.cpu_time else time.perf_counter
    times: dict[str, list[float]] = {name: [] for name in steps}
    peaks = {}

    def timed(name: str) -> None:
        start = clock()
        steps[name]()
        times[name].append(clock() - start)

    for _ in range(2):  # The first round also loads code and makes plans.
        peaks = {name: peak_mebibytes(partial(timed, name), options.device) for name in steps}
        if times["e2cnn"][-1] > 4 * options.seconds:
            break
    while sum(times["e2cnn"][2:]) < options.seconds and times["e2cnn"][-1] < 4 * options.seconds:
        for name in steps:
            timed(name)
    medians = {name: 1e3 * statistics.median(values[2:] or values[-1:]) for name, values in times.items()}
    texts = {name: f"{median:.3g}" if median < 100 else f"{median:.0f}" for name, median in medians.items()}
    return [
        *(texts.get(name, "") for name in CONTESTANTS),
        f"{medians['e2cnn'] / medians['equipde']:.1f}",
        *(f"{peaks[name]:.1f}" for name in ("equipde", "e2cnn")),
    ]


def paper_network_seconds() -> float:
    """The time to build a network of 2.2 million weights."""
    start = time.perf_counter()
    wide = nn.Representation.trivial(64)
    lifting = nn.Lifting(nn.FieldType.on_plane(8, nn.Representation.trivial()), wide)
    nn.Sequential(lifting, *(nn.GroupConvolution(lifting.output_type, wide) for _ in range(6)))
    return time.perf_counter() - start


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--layers",
        nargs="+",
        choices=[*VARIANTS, *OTHERS],
        default=["plain"],
        help="a group convolution with one option, or another layer",
    )
    parser.add_argument("--fields", type=int, nargs="+", default=[4, 16, 64, 128])
    parser.add_argument("--sizes", type=int, nargs="+", default=[29, 128], help="cells along each side")
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 32])
    parser.add_argument("--passes", nargs="+", choices=["forward", "both"], default=["forward", "both"])
    parser.add_argument("--orientations", type=int, default=8)
    parser.add_argument("--window", type=int, default=5)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--seconds", type=float, default=0.5, help="for which e2cnn repeats each step")
    parser.add_argument("--cpu-time", action="store_true", help="in place of wall time, on a busy machine")
    parser.add_argument("--without-dense", action="store_true", help="which halves the time")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("there is no GPU")
    return options


def main() -> None:
    options = parse_options()
    ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)  # Other arenas keep freed pages, which would hide peaks.
    torch.set_num_threads(options.threads)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.conv.fp32_precision = "ieee"  # Equal precision: no TF32 for e2cnn either.
    print(f"Building six layers of 64 fields takes {paper_network_seconds():.3f} s.\n")
    header = [
        "Layer",
        "Fields",
        "Size",
        "Batch",
        "Pass",
        *(f"{name}, ms" for name in CONTESTANTS),
        "Ratio",
        "equipde, MiB",
        "e2cnn, MiB",
    ]
    print("|", " | ".join(header), "|\n|" + "---|" * len(header))
    for layer, count in itertools.product(options.layers, options.fields):
        contestants = Contestants(options, layer, count)
        for size, batch, passes in itertools.product(options.sizes, options.batches, options.passes):
            fields = torch.randn(
                batch, count, contestants.elements, size, size, device=options.device, requires_grad=True
            )
            figures = measure(contestants.steps(fields, passes == "both"), options)
            print("|", " | ".join(map(str, [layer, count, size, batch, passes, *figures])), "|", flush=True)


if __name__ == "__main__":
    main()
