"""Layers that commute with translations and with turns by multiples of 1/N of a turn, as `torch.nn` modules.

Fields on the plane are tensors [batch, channels, y, x], and fields on the group [batch, channels, N, y, x].
Each layer is built from the type of its input, and raises `InputError` rather than break equivariance.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar, Literal

import torch

from equipde import _torch
from equipde._core import InputError

_torch.load()


def _call_eagerly(operator: str, *arguments: object) -> Any:
    try:
        return getattr(torch.ops.equipde, operator)(*arguments)
    except ValueError as error:
        raise InputError(str(error)) from None


_call = torch.compiler.disable(_call_eagerly)  # The operators cannot be traced.


@dataclass(frozen=True)
class Representation:
    """A direct sum of representations of C_N, one for each field. Join them with `+`."""

    frequencies: tuple[int, ...]

    @staticmethod
    def trivial(fields: int = 1) -> "Representation":
        """Scalars. On the group, each is what escnn calls a regular field."""
        return Representation.irreducible(0, fields)

    @staticmethod
    def irreducible(frequency: int, fields: int = 1) -> "Representation":
        """Two components that turn `frequency` times as fast as the plane: 1 is a vector."""
        return Representation(tuple(_call("irreducible_representation", frequency, fields)))

    @staticmethod
    def regular(fields: int = 1) -> "Representation":
        """N components that a turn shifts cyclically."""
        return Representation(tuple(_call("regular_representation", fields)))

    def __add__(self, other: "Representation") -> "Representation":
        return Representation(self.frequencies + other.frequencies)


@dataclass(frozen=True)
class FieldType:
    """How a tensor of fields changes when the plane turns."""

    orientations: int
    representation: Representation
    is_on_group: bool

    @staticmethod
    def on_plane(orientations: int, representation: Representation) -> "FieldType":
        return FieldType(orientations, representation, False)

    @staticmethod
    def on_group(orientations: int, representation: Representation) -> "FieldType":
        return FieldType(orientations, representation, True)

    @property
    def _code(self) -> tuple[int, ...]:
        return (self.orientations, int(self.is_on_group), *self.representation.frequencies)

    @property
    def channels(self) -> int:
        return int(_call("type_channels", self._code))

    def turn(self, fields: torch.Tensor, quarter_turns: int = 1) -> torch.Tensor:
        """Turns `fields` about the grid's centre, from x towards y."""
        return _call("turn_fields", fields, self._code, quarter_turns)

    def __repr__(self) -> str:
        return str(_call("type_name", self._code))


class Layer(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """A module that takes fields of `input_type` to fields of `output_type`."""

    def __init__(self, input_type: FieldType, output_type: FieldType) -> None:
        super().__init__()
        self.input_type = input_type
        self.output_type = output_type

    def extra_repr(self) -> str:
        return f"{self.input_type} -> {self.output_type}"


class _FilterLayer(Layer):
    _from_group: ClassVar[bool]

    def __init__(
        self,
        input_type: FieldType,
        output: Representation,
        window: int = 5,
        padding: Literal["same", "valid"] = "same",
        bias: bool = True,
        seed: int | None = None,
    ) -> None:
        """`window` is odd. Without a `seed`, the initial weights follow `torch.manual_seed`."""
        super().__init__(input_type, FieldType.on_group(input_type.orientations, output))
        _call("require_domain", input_type._code, self._from_group)
        self._settings = (input_type._code, output.frequencies, window, padding)
        if seed is None:
            seed = int(torch.randint(2**62, ()))
        self.weight = torch.nn.Parameter(_call("initial_weights", *self._settings, seed))
        self.bias = torch.nn.Parameter(self.weight.new_zeros(len(self.weight))) if bias else None

    def forward(self, fields: torch.Tensor) -> torch.Tensor:
        return _call("filter_fields", fields, self.weight, self.bias, *self._settings)


class Lifting(_FilterLayer):
    """From the plane to the group: correlation with each filter at all N orientations."""

    _from_group = False


class GroupConvolution(_FilterLayer):
    """The representative group convolution. With N = 1 it is a plain convolution with free filters."""

    _from_group = True


class OrientationPooling(Layer):
    """From the group to the plane, keeping the representation. "max" needs trivial or regular fields."""

    def __init__(self, input_type: FieldType, pooling: Literal["mean", "max"] = "mean") -> None:
        super().__init__(input_type, replace(input_type, is_on_group=False))
        _call("require_poolable", input_type._code, pooling)
        self._pooling = pooling

    def forward(self, fields: torch.Tensor) -> torch.Tensor:
        return _call("pool_orientations", fields, self.input_type._code, self._pooling)


class Nonlinearity(Layer):
    """Applies one function to each value of trivial and regular fields."""

    def __init__(
        self, input_type: FieldType, function: Callable[[torch.Tensor], torch.Tensor] = torch.relu
    ) -> None:
        super().__init__(input_type, input_type)
        _call("require_pointwise", input_type._code)
        self.function = function

    def forward(self, fields: torch.Tensor) -> torch.Tensor:
        return self.function(fields)


class NormNonlinearity(Layer):
    """v · sigmoid(|v|² + bias), for fields of any representation."""

    def __init__(self, input_type: FieldType) -> None:
        super().__init__(input_type, input_type)
        self.bias = torch.nn.Parameter(torch.zeros(len(input_type.representation.frequencies)))

    def forward(self, fields: torch.Tensor) -> torch.Tensor:
        return _call("gate_by_norm", fields, self.bias, self.input_type._code)


class Sequential(Layer):
    """Layers in a row, each of which must take the type that the one before gives."""

    def __init__(self, first: Layer, *rest: Layer) -> None:
        layers = (first, *rest)
        for position, layer in enumerate(layers):
            if not isinstance(layer, Layer):
                raise InputError(f"layer {position}: {type(layer).__name__} has no field types; use a Layer")
        for position, (before, layer) in enumerate(pairwise(layers), 1):
            _call("require_chained", before.output_type._code, layer.input_type._code, position)
        super().__init__(first.input_type, layers[-1].output_type)
        for position, layer in enumerate(layers):
            self.add_module(str(position), layer)

    def __getitem__(self, position: int) -> Layer:
        layers: list[Layer] = list(self._modules.values())
        return layers[position]

    def forward(self, fields: torch.Tensor) -> torch.Tensor:
        for layer in self._modules.values():
            fields = layer(fields)
        return fields
