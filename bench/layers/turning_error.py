"""How far an untrained network is from commuting with turns by any angle, on Gaussians turned analytically.

The network gives a vector, which is compared at the centre of the turn, so that nothing is interpolated.
"""

import math

import torch

from equipde import nn

ANGLES = (0, 7.5, 15, 22.5, 30, 37.5, 45, 60, 75, 90)


def vector_network(orientations: int, seed: int) -> nn.Sequential:
    torch.manual_seed(seed)
    scalar = nn.FieldType.on_plane(orientations, nn.Representation.trivial())
    lifting = nn.Lifting(scalar, nn.Representation.trivial(8), padding="valid")
    convolution = nn.GroupConvolution(lifting.output_type, nn.Representation.irreducible(1), padding="valid")
    network = nn.Sequential(
        lifting,
        nn.Nonlinearity(lifting.output_type),
        convolution,
        nn.OrientationPooling(convolution.output_type),
    )
    network.double()
    return network


def turning_errors(orientations: int, width: float, seeds: int = 5) -> list[float]:
    """The median relative error at each of ANGLES, for 64 Gaussians `width` by 1.5 `width` cells near the centre."""
    cells = torch.arange(-4, 5, dtype=torch.float64)
    points = cells + 1j * cells[:, None]
    errors = []
    for seed in range(seeds):
        network = vector_network(orientations, seed)
        centres = width * torch.randn(64, 1, 1, 1, dtype=torch.complex128)
        vectors = []
        for angle in ANGLES:
            back = complex(math.cos(math.radians(angle)), -math.sin(math.radians(angle)))
            offsets = (points * back - centres) / width
            output = network(torch.exp(-(offsets.real**2 + (offsets.imag / 1.5) ** 2) / 2)).detach()
            vectors.append(torch.complex(output[:, 0], output[:, 1]).flatten() * back)
        errors.append((torch.stack(vectors) - vectors[0]).norm(dim=1) / vectors[0].norm())
    return [float(error) for error in torch.stack(errors).median(0).values]


def main() -> None:
    print("| Group | Width |", " | ".join(f"{angle}°" for angle in ANGLES[1:]), "|")
    print("|" + "---|" * (len(ANGLES) + 1))
    for orientations, width in ((1, 4), (4, 4), (6, 4), (8, 2), (8, 4), (8, 8), (16, 4)):
        errors = " | ".join(f"{error:.0e}" for error in turning_errors(orientations, width)[1:])
        print(f"| C{orientations} | {width} | {errors} |")


if __name__ == "__main__":
    main()
