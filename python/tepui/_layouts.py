"""A shader's types as NumPy's, and whether an array is laid out as a buffer is.

The types are those of Parameter, where the axes of vectors and matrices are among the dimensions of `array`.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._records import Dimension, Type

Array = np.ndarray[Any, np.dtype[Any]]
DType = np.dtype[Any]


def scalar_dtype(type_: Type) -> DType:
    kind = "f" if type_.scalar == "float" else "i" if type_.scalar == "int" else "u"
    return np.dtype(f"{kind}{type_.bits // 8}")


def element_of(type_: Type) -> Type:
    """An array's type without its first dimension."""
    return dataclasses.replace(type_, array=type_.array[1:])


def contents_of(block: Type) -> Type:
    """What a block holds: its member, if that is all of it."""
    is_wrapper = not block.array and len(block.members) == 1 and block.members[0].offset == 0
    return block.members[0].type if is_wrapper else block


def open_dimension(type_: Type) -> tuple[int, Dimension] | None:
    """The offset and the dimension of the array with no size that a type is or ends in."""
    if type_.array:
        return (0, type_.array[0]) if type_.array[0].length == 0 else None
    last = type_.members[-1] if type_.members else None
    inner = open_dimension(last.type) if last else None
    return (last.offset + inner[0], inner[1]) if last and inner else None


def dtype_of(type_: Type, length: int = 0, stride: int | None = None) -> DType:
    """The dtype that has a type's layout, with `length` elements in its array with no size, and a size of `stride`.

    Axes are in the order of memory, and each is long enough to cover the padding: a vec3[5] has the shape (5, 4).
    """
    if not type_.array:
        item = _struct_dtype(type_, length, stride) if type_.scalar is None else scalar_dtype(type_)
        return item if stride in (None, item.itemsize) else np.dtype((item, (_fit(type_, stride, item.itemsize),)))
    outer = _outer_dimension(type_)
    rest = list(type_.array)
    rest.remove(outer)
    inner = dtype_of(dataclasses.replace(type_, array=tuple(rest)), stride=outer.stride)
    count = (outer.length or length) if stride is None else _fit(type_, stride, outer.stride)
    return np.dtype((inner.base, (count, *inner.shape)))


def _outer_dimension(type_: Type) -> Dimension:
    """The slowest in memory, which for a row-major matrix is not the first."""
    return max(type_.array, key=lambda dimension: dimension.stride)


def _fit(type_: Type, stride: int | None, size: int) -> int:
    if not stride or not size or stride % size != 0:
        raise TypeError(f"no NumPy array has the layout of a {type_.name}: give a memoryview of bytes")
    return stride // size


def _struct_dtype(type_: Type, length: int, stride: int | None) -> DType:
    formats = [dtype_of(member.type, length) for member in type_.members]
    end = max((member.offset + each.itemsize for member, each in zip(type_.members, formats)), default=0)
    return np.dtype({"names": [member.name for member in type_.members], "formats": formats,
                     "offsets": [member.offset for member in type_.members], "itemsize": max(end, stride or 0)})


def _leaves(type_: Type, count: int = 1) -> Iterator[tuple[DType, int]]:
    """Each scalar type within a type, with how often it comes. An array with no size counts as having one element."""
    count *= math.prod(dimension.length or 1 for dimension in type_.array)
    if type_.scalar is not None:
        yield scalar_dtype(type_), count
    for member in type_.members:
        yield from _leaves(member.type, count)


def largest_scalar(type_: Type) -> int:
    """In bytes."""
    return max((dtype.itemsize for dtype, _ in _leaves(type_)), default=1)


def _is_dense(type_: Type, size: int) -> bool:
    return sum(dtype.itemsize * count for dtype, count in _leaves(type_)) == size


def has_fields_of(given: DType, wanted: DType) -> bool:
    """Whether each field is where the shader has it. One may have another name, and padding may have fields."""
    if given.shape != wanted.shape or (wanted.shape and given.itemsize != wanted.itemsize):
        return False
    given_fields, wanted_fields = given.base.fields, wanted.base.fields
    if given_fields is None or wanted_fields is None:
        return given.base == wanted.base
    for name, (dtype, offset, *_) in wanted_fields.items():
        candidates = [given_fields[name]] if name in given_fields else given_fields.values()
        if not any(field[1] == offset and has_fields_of(field[0], dtype) for field in candidates):
            return False
    return True


def check_layout(name: str, block: Type, dtype: DType, shape: tuple[int, ...]) -> None:
    """Raises an error unless the shader would see a contiguous array's numbers as they are meant."""
    type_ = contents_of(block)
    size = dtype.itemsize * math.prod(shape)
    start, dimension = open_dimension(type_) or (0, None)
    length = max(size - start, 0) // dimension.stride if dimension and dimension.stride else 0
    what = f"{name!r} is a {type_.name}"
    advice = f"; kernel.zeros({name!r}{', length' if dimension else ''}) makes an array with its layout"

    if dtype.names is not None:
        _check_fields(what, advice, type_, dtype, dtype_of(type_, 1 if type_.array else length), math.prod(shape))
    else:
        scalars = sorted({str(scalar) for scalar, _ in _leaves(type_)})
        if len(scalars) > 1:
            raise TypeError(f"{what}, which mixes {' and '.join(scalars)}, so it takes a structured array{advice}")
        if scalars != [str(dtype)]:
            raise TypeError(f"{what}, so it takes an array of {''.join(scalars)}, not of {dtype}")
        _check_shape(what, advice, type_, dtype, shape)

    if dimension and size != start + length * dimension.stride:
        raise ValueError(f"{what} with {dimension.stride} bytes an element, and {size} bytes end within one{advice}")
    least = start if dimension else _end_of(type_)
    if size < least:
        raise ValueError(f"{what} of {least} bytes, and the array has only {size}")


def _end_of(type_: Type) -> int:
    item = max((member.offset + member.size for member in type_.members), default=type_.bits // 8)
    return item + sum((dimension.length - 1) * dimension.stride for dimension in type_.array)


def _check_fields(what: str, advice: str, type_: Type, given: DType, wanted: DType, count: int) -> None:
    if wanted.base.names is None:
        raise TypeError(f"{what}, so it takes an array of {wanted.base}, not a structured one")
    fits = given.itemsize == wanted.base.itemsize if type_.array else count == 1
    if not has_fields_of(given, wanted.base) or not fits:
        quantity = "" if type_.array else "one item of "
        raise TypeError(f"{what}, so it takes {quantity}{wanted.base}, not {count} of {given}{advice}")


def _check_shape(what: str, advice: str, type_: Type, dtype: DType, shape: tuple[int, ...]) -> None:
    """An array's last axes must show that it has the shader's padding, and must not cut across its elements."""
    tails = [dtype.itemsize * math.prod(shape[axis:]) for axis in range(1, len(shape))]
    if not type_.array:
        if not _is_dense(type_, dtype_of(type_, 1).itemsize):
            raise TypeError(f"{what}, which has padding, so it takes a structured array{advice}")
        return
    outer = _outer_dimension(type_)
    stride = outer.stride
    is_flat_enough = _is_dense(type_, (outer.length or 1) * stride) and (not tails or tails[-1] % stride == 0)
    if stride not in tails and not is_flat_enough:
        raise ValueError(f"{what} with {stride} bytes an element, so it takes a shape such as "
                         f"(n, {stride // dtype.itemsize}), not {shape}{advice}")
