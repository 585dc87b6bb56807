"""The results of calls, as plain data. The extension makes them, and docs/reflection.md explains the interface."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from typing import Literal


class Stage(enum.IntFlag):
    """The values are those of VkShaderStageFlagBits."""

    VERTEX = 0x1
    TESSELLATION_CONTROL = 0x2
    TESSELLATION_EVALUATION = 0x4
    GEOMETRY = 0x8
    FRAGMENT = 0x10
    COMPUTE = 0x20
    TASK = 0x40
    MESH = 0x80
    RAYGEN = 0x100
    ANY_HIT = 0x200
    CLOSEST_HIT = 0x400
    MISS = 0x800
    INTERSECTION = 0x1000
    CALLABLE = 0x2000


class Descriptor(enum.IntEnum):
    """The values are those of VkDescriptorType. A shader cannot tell whether a buffer's offset is dynamic."""

    SAMPLER = 0
    COMBINED_IMAGE_SAMPLER = 1
    SAMPLED_IMAGE = 2
    STORAGE_IMAGE = 3
    UNIFORM_TEXEL_BUFFER = 4
    STORAGE_TEXEL_BUFFER = 5
    UNIFORM_BUFFER = 6
    STORAGE_BUFFER = 7
    INPUT_ATTACHMENT = 10
    ACCELERATION_STRUCTURE_KHR = 1000150000
    TENSOR_ARM = 1000460000


@dataclass(frozen=True)
class Dimension:
    """One dimension of an array. The length is 0 if it has no size, and the stride is 0 outside buffers."""

    length: int
    stride: int


@dataclass(frozen=True)
class Type:
    """A scalar, a vector, a matrix, a struct or an opaque type, or an array of one of those."""

    name: str
    """As GLSL writes it, without an array's lengths: `vec3`, `mat4x3`, `sampler2D`, or a struct's name."""
    scalar: Literal["bool", "uint", "int", "float", "address"] | None
    bits: int
    rows: int
    """The components of a vector, or of a matrix's column."""
    columns: int
    matrix_stride: int
    row_major: bool
    array: tuple[Dimension, ...]
    """The outermost first."""
    members: tuple[Member, ...]


@dataclass(frozen=True)
class Member:
    """A member of a struct or a block. Its offset, from the start of that, and its size are in bytes."""

    name: str
    offset: int
    size: int
    type: Type


@dataclass(frozen=True)
class Variable:
    """An input or an output of a stage. It has either SPIR-V's name for a built-in one, or a location."""

    name: str
    type: Type
    built_in: str | None
    location: int | None
    location_count: int
    component: int
    index: int
    """1 for the second source of blending."""


@dataclass(frozen=True)
class EntryPoint:
    """A function at which a stage starts."""

    name: str
    stage: Stage
    workgroup_size: tuple[int, int, int]
    workgroup_size_ids: tuple[int | None, int | None, int | None]
    """The ID of the specialization constant that is an axis's size, where there is one."""
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]


@dataclass(frozen=True)
class Resource:
    """A variable with a descriptor. Several may share one binding."""

    name: str
    kind: Descriptor
    set: int
    binding: int
    count: int
    """Of descriptors; 0 for an array with no size."""
    stages: Stage
    """Those of the entry points that use it."""
    type: Type
    size: int
    """Of a block. An array with no size counts as empty."""
    read_only: bool
    image_format: str | None
    input_attachment_index: int


@dataclass(frozen=True)
class PushConstants:
    """A block of push constants, with the stages, offset and size of its VkPushConstantRange."""

    name: str
    stages: Stage
    offset: int
    size: int
    type: Type


@dataclass(frozen=True)
class Constant:
    """A specialization constant that is still open, with the size of its VkSpecializationMapEntry."""

    name: str
    id: int
    type: Type
    size: int
    default: bool | int | float


@dataclass(frozen=True)
class Interface:
    """What a shader shows to the application and to the other stages."""

    entry_points: tuple[EntryPoint, ...]
    resources: tuple[Resource, ...]
    """By set and binding."""
    push_constants: tuple[PushConstants, ...]
    constants: tuple[Constant, ...]
    """By ID."""


@dataclass(frozen=True)
class Compiled:
    """The result of a compile."""

    output: bytes = field(repr=False)
    """The file that `tepui compile` would write."""
    statistics: dict[str, int]
    """Such as `instructions`, and for gfx1030 `vgprs` and `waves`."""
    warnings: tuple[str, ...]
    bindings: str = field(repr=False)
    """For TGSI, a line for each slot, such as `BUFFER[0] = 1:3 'lights'`."""
    c_header: str = field(repr=False)
    """For x86-64, the declarations of the object's function and its arguments."""

    @property
    def text(self) -> str:
        """The output of a compile with `assembly=True`, or for TGSI. Raises ValueError for a binary."""
        if b"\0" in self.output:
            raise ValueError("the output is binary: compile with assembly=True for text")
        return self.output.decode(errors="replace")


@dataclass(frozen=True)
class Finished:
    """The result of a dispatch."""

    run_ms: float
    printed: str
    """By `debugPrintfEXT`."""


@dataclass(frozen=True, eq=False)
class Parameter:
    """What a kernel takes under one name. It is not public; tepui/tepui.hpp explains the fields."""

    kind: Literal["constants", "buffer", "image", "sampler"]
    resource: str
    is_member: bool
    offset: int
    size: int
    type: Type
    takes_address: bool
    pointee: Type | None
    may_write: bool
    image_dimensions: int
    image_format: str | None
