"""Turns the values of a dispatch into memory that the library can bind, and refuses what it would misread."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ._constants import pack
from ._images import Image, describe_image
from ._layouts import Array, DType, check_layout, contents_of, largest_scalar
from ._records import Parameter, Type

# A name, its memory, and for an image its format and size, and its sampler.
Binding = tuple[str, object, str, str]


@dataclass
class _Block:
    """Push constants or a uniform block, as it is being filled."""

    name: str
    """The first by which the caller reached it."""
    contents: bytearray
    missing: dict[int, str]
    """The members that have no value yet, by their offsets."""


class Arguments:
    """The arguments of one dispatch. `find` gives the parameter of a name."""

    def __init__(self, find: Callable[[str], Parameter], values: Mapping[str, object]) -> None:
        self._find = find
        self._blocks: dict[str, _Block] = {}
        self._borrowed: list[Binding] = []
        self._names: dict[tuple[str, int, int, bool], str] = {}
        # A member takes precedence over its block.
        for name, value in sorted(values.items(), key=lambda item: find(item[0]).is_member):
            self._add(name, value)

    def bindings(self) -> list[Binding]:
        """Blocks come first, since the library then puts device addresses in them."""
        for block in self._blocks.values():
            if block.missing:
                names = ", ".join(map(repr, block.missing.values()))
                raise TypeError(f"the block of {block.name!r} also needs {names}")
        return [(resource, block.contents, "", "") for resource, block in self._blocks.items()] + self._borrowed

    def _add(self, name: str, value: object) -> None:
        parameter = self._find(name)
        is_member = parameter.kind == "constants" and parameter.is_member
        key = (parameter.resource, parameter.offset, parameter.size if is_member else 0, is_member)
        if key in self._names:
            raise TypeError(f"{self._names[key]!r} and {name!r} are the same thing, which can have only one value")
        self._names[key] = name

        if parameter.kind == "constants":
            self._add_constants(name, parameter, value)
        elif parameter.kind == "buffer":
            self._add_buffer(name, parameter, value)
        elif parameter.kind == "image":
            image = value if isinstance(value, Image) else Image(_as_array(name, value))
            texels = _as_array(name, image.texels)
            description = describe_image(name, parameter, texels, image.format)
            _check_memory(name, parameter, texels, texels.itemsize)
            self._borrowed.append((name, texels, description, image.sampler))
        elif isinstance(value, str):
            self._borrowed.append((name, b"", "", value))
        else:
            raise TypeError(f"the sampler {name!r} takes a str such as 'nearest,clamp', not {type(value).__name__}")

    def _add_buffer(self, name: str, parameter: Parameter, value: object) -> None:
        array = _as_array(name, value)
        if not _is_raw(value, array):
            _check_array_type(name, parameter, array.dtype, array.shape)
        _check_memory(name, parameter, array, _alignment_of(parameter))
        self._borrowed.append((name, array, "", ""))

    def _add_constants(self, name: str, parameter: Parameter, value: object) -> None:
        block = self._blocks.get(parameter.resource)
        if block is None:
            whole = self._find(parameter.resource)
            block = _Block(name, bytearray(whole.size), {member.offset: member.name for member in whole.type.members})
            self._blocks[parameter.resource] = block
        if not parameter.is_member:
            return self._fill_block(name, parameter, block, value)

        # A part of a member counts for all of it: the rest is zero.
        members = self._find(parameter.resource).type.members
        block.missing.pop(max(member.offset for member in members if member.offset <= parameter.offset), None)
        is_memory = not isinstance(value, (int, np.integer))
        if parameter.takes_address and (is_memory or parameter.type.scalar == "address"):
            self._add_buffer(name, parameter, value)
        else:
            pack(block.contents, parameter.offset, parameter.type, value, name)

    def _fill_block(self, name: str, parameter: Parameter, block: _Block, value: object) -> None:
        if isinstance(value, Mapping):
            for member, item in value.items():
                self._add(f"{name}.{member}", item)
            return
        block.missing.clear()
        if isinstance(value, (bytes, bytearray, memoryview)):
            given = bytes(value)
            if len(given) < parameter.size:
                raise ValueError(f"{name!r} takes {parameter.size} bytes, not {len(given)}")
            block.contents[:] = given[:parameter.size]
        else:
            pack(block.contents, 0, contents_of(parameter.type), value, name)


def _as_array(name: str, value: object) -> Array:
    """Never a copy."""
    if isinstance(value, np.ndarray):
        return value
    if not isinstance(value, np.generic):
        try:
            return np.asarray(memoryview(value))  # type: ignore[arg-type]
        except TypeError:
            pass
    raise TypeError(f"{name!r} is used in place, so it takes an array, not {type(value).__name__}")


def _is_raw(value: object, array: Array) -> bool:
    """Plain bytes have no type to check. A NumPy array of uint8 has."""
    return not isinstance(value, np.ndarray) and array.dtype == np.uint8


def _memory_type(parameter: Parameter) -> Type | None:
    return parameter.pointee if parameter.takes_address else parameter.type


@functools.lru_cache(maxsize=1024)
def _check_array_type(name: str, parameter: Parameter, dtype: DType, shape: tuple[int, ...]) -> None:
    type_ = _memory_type(parameter)
    if type_ is not None:
        check_layout(name, type_, dtype, shape)
    elif dtype.hasobject:
        raise TypeError(f"{name!r} cannot take an array of Python objects")


@functools.lru_cache(maxsize=1024)
def _alignment_of(parameter: Parameter) -> int:
    type_ = _memory_type(parameter)
    return largest_scalar(type_) if type_ else 1


def _check_memory(name: str, parameter: Parameter, array: Array, alignment: int) -> None:
    flags = array.flags
    if not flags.c_contiguous:
        raise ValueError(f"{name!r} is used in place, so its array must be contiguous, in C order; "
                         "numpy.ascontiguousarray makes such a copy")
    if parameter.may_write and not flags.writeable:
        raise ValueError(f"the array for {name!r} is read-only, and the shader may write it")
    is_aligned = flags.aligned and array.dtype.alignment >= alignment  # Quicker than asking for the address.
    if not is_aligned and array.size != 0 and array.ctypes.data % alignment != 0:
        raise ValueError(f"the array for {name!r} is misaligned: it must start at a multiple of {alignment} bytes")
