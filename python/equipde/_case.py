"""Hands cases and arrays to the library. A dict is written as TOML, so that one parser checks every case."""

import os
import zlib
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import tomli_w
from numpy.typing import ArrayLike, NDArray

from equipde import _core

FilePath: TypeAlias = str | os.PathLike[str]
Case: TypeAlias = FilePath | Mapping[str, Any]
Plane: TypeAlias = NDArray[np.float64]
Axes: TypeAlias = list[tuple[str, list[float]]]


def as_plane(values: ArrayLike, where: str) -> Plane:
    """Masked cells become NaN. Copies only what is not float64 in C order already."""
    array = np.asarray(values)
    if array.ndim != 2 or not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise _core.InputError(
            f"{where}: expected real numbers indexed [y, x], but got {array.dtype} of shape {array.shape}"
        )
    if np.ma.is_masked(values):
        array = np.where(np.ma.asarray(values).mask, np.nan, array)
    return np.require(array, np.float64, ["C_CONTIGUOUS", "ALIGNED"])


def axes_of(values: Any) -> Axes:
    """The names and coordinates of an xarray DataArray's dimensions. Other arrays have none."""
    if not hasattr(values, "coords"):
        return [("", []), ("", [])]
    axes: Axes = []
    for name in values.dims:
        scale = values[name]
        role = scale.attrs.get("axis")
        has_numbers = name in values.coords and scale.dtype.kind in "iuf"
        axes.append((role if role in ("X", "Y") else str(name), scale.values.tolist() if has_numbers else []))
    return axes


def read_case(case: Case, overrides: Mapping[str, Any] | None, *, checksums: bool = False) -> _core.Case:
    """Each array stands in for a file. With `checksums` its name tells it from others, as resuming needs."""
    arrays: dict[str, tuple[Plane, Axes]] = {}

    def plain(value: Any, where: str) -> Any:
        if isinstance(value, Mapping):
            return {key: plain(item, f"{where}.{key}".lstrip(".")) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item, where) for item in value]
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if not hasattr(value, "__array__"):
            if not isinstance(value, str | int | float):
                raise _core.InputError(f"{where}: a case cannot hold {value!r}")
            return value
        if np.ndim(value) < 2:
            return np.asarray(value).tolist()
        plane = as_plane(value, where)
        name = (
            f"<array {len(arrays) + 1}, crc32 {zlib.crc32(plane.data):08x}>"
            if checksums
            else f"<array {len(arrays) + 1}>"
        )
        arrays[name] = plane, axes_of(value)
        *table, key = where.split(".")
        return name if key == "file" and len(table) > 1 else {"file": name}

    file, text = ("<dict>", tomli_w.dumps(plain(case, ""))) if isinstance(case, Mapping) else (case, None)
    assignments = [
        f"{key}={_core.inline_toml(tomli_w.dumps({key: plain(value, key)}))}"
        for key, value in (overrides or {}).items()
    ]
    return _core.Case(file, text, assignments, arrays)
