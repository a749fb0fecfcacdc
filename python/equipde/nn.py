"""Layers that commute with translations, turns by multiples of 1/N of a turn and, if asked, mirrors.

Fields on the plane are tensors [batch, channels, y, x], and fields on the group [batch, channels, N, y, x],
with 2N for mirrors. Each layer is a `torch.nn` module that is built from the type of its input, and raises
`InputError` rather than break equivariance.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import ClassVar, Literal, overload

import torch

from equipde._core import InputError
from equipde._field_types import FieldType as FieldType
from equipde._field_types import Representation as Representation
from equipde._field_types import call as _call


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
        padding: Literal["same", "valid", "circular"] = "same",
        bias: bool = True,
        seed: int | None = None,
        *,
        stride: int = 1,
    ) -> None:
        """`window` is odd. Without a `seed`, the initial weights follow `torch.manual_seed`."""
        super().__init__(input_type, replace(input_type, representation=output, is_on_group=True))
        _call("require_domain", input_type._code, self._from_group)
        self._settings = (input_type._code, output.frequencies, window, padding, stride)
        if seed is None:
            seed = int(torch.randint(2**62, ()))
        self.weight = torch.nn.Parameter(_call("initial_weights", *self._settings, seed))
        self.bias = torch.nn.Parameter(self.weight.new_zeros(len(self.weight))) if bias else None

    def forward(self, fields: torch.Tensor) -> torch.Tensor:
        return _call("filter_fields", fields, self.weight, self.bias, *self._settings)


class Lifting(_FilterLayer):
    """From the plane to the group: correlation with each filter at every element of the group."""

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


class SpatialPooling(Layer):
    """The mean or maximum over windows of cells. "max" needs trivial or regular fields."""

    def __init__(
        self,
        input_type: FieldType,
        pooling: Literal["mean", "max"] = "mean",
        window: int = 2,
        stride: int | None = None,
    ) -> None:
        """Without a `stride`, the windows just touch."""
        super().__init__(input_type, input_type)
        self._settings = (input_type._code, pooling, window, window if stride is None else stride)
        _call("require_cells_poolable", *self._settings)

    def forward(self, fields: torch.Tensor) -> torch.Tensor:
        return _call("pool_cells", fields, *self._settings)


class Upsampling(Layer):
    """Splits each cell into `factor` by `factor` cells. `circular` interpolates across periodic edges."""

    def __init__(
        self,
        input_type: FieldType,
        factor: int = 2,
        interpolation: Literal["bilinear", "nearest"] = "bilinear",
        *,
        circular: bool = False,
    ) -> None:
        super().__init__(input_type, input_type)
        self._settings = (factor, interpolation, circular)
        _call("require_upsampling", *self._settings)

    def forward(self, fields: torch.Tensor) -> torch.Tensor:
        return _call("upsample", fields, self.input_type._code, *self._settings)


class BatchNormalization(Layer):
    """Normalizes each field over the batch, the grid and the group. Vectors and the like are only scaled."""

    def __init__(self, input_type: FieldType, momentum: float = 0.1, epsilon: float = 1e-5) -> None:
        super().__init__(input_type, input_type)
        _call("require_normalization", momentum, epsilon)
        self.momentum = momentum
        self.epsilon = epsilon
        count = len(input_type.representation.frequencies)
        self.weight = torch.nn.Parameter(torch.ones(count))
        self.bias = torch.nn.Parameter(torch.zeros(count))
        self.running_mean = torch.nn.Buffer(torch.zeros(count))
        self.running_var = torch.nn.Buffer(torch.ones(count))

    def forward(self, fields: torch.Tensor) -> torch.Tensor:
        state = (self.weight, self.bias, self.running_mean, self.running_var)
        return _call(
            "normalize_batch",
            fields,
            *state,
            self.input_type._code,
            self.momentum,
            self.epsilon,
            self.training,
        )


class Dropout(Layer):
    """In training, zeroes whole fields at random: in each image, or with `per_cell` in each of its cells."""

    def __init__(self, input_type: FieldType, probability: float = 0.5, *, per_cell: bool = False) -> None:
        super().__init__(input_type, input_type)
        self._settings = (probability, per_cell)
        _call("require_dropout", *self._settings)

    def forward(self, fields: torch.Tensor) -> torch.Tensor:
        return _call("drop_fields", fields, self.input_type._code, *self._settings, self.training)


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

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Layer]:
        layers: list[Layer] = list(self._modules.values())
        return iter(layers)

    @overload
    def __getitem__(self, position: int) -> Layer: ...

    @overload
    def __getitem__(self, position: slice) -> "Sequential": ...

    def __getitem__(self, position: int | slice) -> Layer:
        """A slice holds the same layers, not copies, and numbers them from 0."""
        layers = list(self)
        if not isinstance(position, slice):
            return layers[position]
        if not layers[position]:
            raise InputError(f"slice: needs some of the {len(layers)} layers, but {position} has none")
        part = Sequential(*layers[position])
        part.training = self.training
        return part

    def forward(self, fields: torch.Tensor) -> torch.Tensor:
        for layer in self:
            fields = layer(fields)
        return fields
