"""Learns the gradient as a vector field, from waves whose directions lie within an eighth of a turn.

The output has the representation of a vector, so the network gets every other direction from its symmetry.

    PYTHONPATH=build/python .deps/python/bin/python examples/learn_gradient.py
"""

import math

import torch

from equipde import nn


def waves(directions: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Waves 8 to 32 cells long, and their exact gradients at the cells that the network gives."""
    count = len(directions)
    cells = torch.arange(12.0)
    wavenumbers = 2 * math.pi / (8 + 24 * torch.rand(count, 1))
    k = (wavenumbers * torch.stack([directions.cos(), directions.sin()], 1))[:, :, None, None]
    phases = k[:, :1] * cells + k[:, 1:] * cells[:, None] + 2 * math.pi * torch.rand(count, 1, 1, 1)
    return phases.sin(), (k * phases.cos())[:, :, 3:-3, 3:-3]


def main() -> None:
    torch.manual_seed(0)
    scalar = nn.FieldType.on_plane(8, nn.Representation.trivial())
    lifting = nn.Lifting(scalar, nn.Representation.trivial(2), window=5, padding="valid", bias=False)
    convolution = nn.GroupConvolution(
        lifting.output_type, nn.Representation.irreducible(1), window=3, padding="valid", bias=False
    )
    network = nn.Sequential(lifting, convolution, nn.OrientationPooling(convolution.output_type))

    fields, gradients = waves(torch.linspace(0, math.pi / 4, 64))
    optimizer = torch.optim.LBFGS(network.parameters(), max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        value = (network(fields) - gradients).square().sum()
        value.backward()
        return value

    optimizer.step(loss)

    print("direction  relative error")
    with torch.no_grad():
        for degrees in range(0, 360, 55):
            fields, gradients = waves(torch.full((256,), math.radians(degrees)))
            print(f"{degrees:9d}  {(network(fields) - gradients).norm() / gradients.norm():.1e}")


if __name__ == "__main__":
    main()
