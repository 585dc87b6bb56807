"""Packs Python's values into push constants and uniform blocks, which are small and are copied."""

from __future__ import annotations

import numbers
import struct
from collections.abc import Mapping

import numpy as np

from ._layouts import dtype_of, element_of, has_fields_of, scalar_dtype
from ._records import Type

# The codes of the struct module.
_CODES = {("float", 16): "e", ("float", 32): "f", ("float", 64): "d",
          ("int", 8): "b", ("int", 16): "h", ("int", 32): "i", ("int", 64): "q",
          ("uint", 8): "B", ("uint", 16): "H", ("uint", 32): "I", ("uint", 64): "Q", ("bool", 32): "I"}


def pack(block: bytearray, offset: int, type_: Type, value: object, name: str) -> None:
    """Writes a value at `offset`. Numbers must fit their types, and arrays must have them already."""
    if type_.array:
        _pack_array(block, offset, type_, value, name)
    elif type_.scalar is None:
        _pack_struct(block, offset, type_, value, name)
    else:
        _pack_scalar(block, offset, type_, value, name)


def _pack_scalar(block: bytearray, offset: int, type_: Type, value: object, name: str) -> None:
    if type_.scalar == "address":
        raise TypeError(f"{name!r} is a device address: give it an array, under that name")
    if isinstance(value, np.bool_) or (isinstance(value, np.ndarray) and value.ndim == 0):
        value = value.item()
    is_float = type_.scalar == "float"
    if not isinstance(value, numbers.Real if is_float else numbers.Integral):
        raise TypeError(f"{name!r} takes {'a number' if is_float else 'an integer'}, not {type(value).__name__}")
    try:
        struct.pack_into("=" + _CODES[str(type_.scalar), type_.bits], block, offset, value)
    except (struct.error, OverflowError):
        raise ValueError(f"{name!r} is {scalar_dtype(type_)}, which cannot hold {value}") from None


def _pack_array(block: bytearray, offset: int, type_: Type, value: object, name: str) -> None:
    shape = tuple(dimension.length for dimension in type_.array)
    if isinstance(value, np.ndarray) and type_.scalar not in (None, "address"):
        dtype = scalar_dtype(type_)
        if value.dtype != dtype:
            raise TypeError(f"{name!r} takes an array of {dtype}, or a list, not an array of {value.dtype}")
        if value.shape != shape:
            raise ValueError(f"{name!r} takes the shape {shape}, not {value.shape}")
        np.ndarray(shape, dtype, block, offset, tuple(dimension.stride for dimension in type_.array))[...] = value
        return
    if not isinstance(value, (list, tuple, np.ndarray)):
        raise TypeError(f"{name!r} takes a list of {shape[0]}, not {type(value).__name__}")
    if len(value) != shape[0]:
        raise ValueError(f"{name!r} takes a list of {shape[0]}, not of {len(value)}")
    element = element_of(type_)
    for index, item in enumerate(value):
        pack(block, offset + index * type_.array[0].stride, element, item, f"{name}[{index}]")


def _pack_struct(block: bytearray, offset: int, type_: Type, value: object, name: str) -> None:
    if isinstance(value, (np.ndarray, np.void)) and value.dtype.names is not None:
        wanted = dtype_of(type_)
        if value.size != 1 or not has_fields_of(value.dtype, wanted):
            raise TypeError(f"{name!r} takes one item of {wanted}, not {value.size} of {value.dtype}")
        size = max(member.offset + member.size for member in type_.members)
        block[offset:offset + size] = value.tobytes()[:size]
        return
    names = [member.name for member in type_.members]
    if not isinstance(value, Mapping):
        raise TypeError(f"{name!r} takes a dict with the keys {names}, not {type(value).__name__}")
    if set(value) != set(names):
        raise TypeError(f"{name!r} takes a dict with the keys {names}, not {list(value)}")
    for member in type_.members:
        pack(block, offset + member.offset, member.type, value[member.name], f"{name}.{member.name}")
