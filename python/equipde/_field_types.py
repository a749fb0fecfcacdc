"""The types of `equipde.nn`'s tensors, and the way into the C++ library that computes with them."""

from dataclasses import dataclass
from typing import Any

import torch

from equipde import _torch
from equipde._core import InputError

_torch.load()


def call(operator: str, *arguments: object) -> Any:
    try:
        return getattr(torch.ops.equipde, operator)(*arguments)
    except ValueError as error:
        raise InputError(str(error)) from None


def _untraced_call(operator: str, code: tuple[int, ...]) -> Any:
    return call(operator, code)


_constant_call = torch.compiler.assume_constant_result(_untraced_call)  # A graph holds only tensors.


@dataclass(frozen=True)
class Representation:
    """A direct sum of representations of C_N or D_N, one for each field. Join them with `+`."""

    frequencies: tuple[int, ...]

    @staticmethod
    def trivial(fields: int = 1) -> "Representation":
        """Scalars. On the group, each is what escnn calls a regular field."""
        return Representation.irreducible(0, fields)

    @staticmethod
    def irreducible(frequency: int, fields: int = 1) -> "Representation":
        """Two components that turn `frequency` times as fast as the plane: 1 is a vector.

        The mirror y -> -y negates the second.
        """
        return Representation(tuple(call("irreducible_representation", frequency, fields)))

    @staticmethod
    def pseudoscalar(fields: int = 1) -> "Representation":
        """Scalars that a mirror negates, such as vorticity."""
        return Representation(tuple(call("pseudoscalar_representation", fields)))

    @staticmethod
    def regular(fields: int = 1) -> "Representation":
        """One component for each element of the group, which permutes them."""
        return Representation(tuple(call("regular_representation", fields)))

    def __add__(self, other: "Representation") -> "Representation":
        return Representation(self.frequencies + other.frequencies)


@dataclass(frozen=True)
class FieldType:
    """How a tensor of fields changes when the plane turns (C_N), or with `mirrors` is also mirrored (D_N)."""

    orientations: int
    representation: Representation
    is_on_group: bool
    mirrors: bool = False

    @staticmethod
    def on_plane(orientations: int, representation: Representation, *, mirrors: bool = False) -> "FieldType":
        return FieldType(orientations, representation, False, mirrors)

    @staticmethod
    def on_group(orientations: int, representation: Representation, *, mirrors: bool = False) -> "FieldType":
        return FieldType(orientations, representation, True, mirrors)

    @property
    def _code(self) -> tuple[int, ...]:
        flags = (1 if self.is_on_group else 0) + (2 if self.mirrors else 0)
        return (self.orientations, flags, *self.representation.frequencies)

    @property
    def channels(self) -> int:
        return int(_constant_call("type_channels", self._code))

    def turn(self, fields: torch.Tensor, quarter_turns: int = 1) -> torch.Tensor:
        """Turns `fields` about the grid's centre, from x towards y."""
        return call("turn_fields", fields, self._code, quarter_turns)

    def mirror(self, fields: torch.Tensor) -> torch.Tensor:
        """Mirrors `fields` about the grid's middle row: y becomes -y."""
        return call("mirror_fields", fields, self._code)

    def __repr__(self) -> str:
        return str(call("type_name", self._code))
