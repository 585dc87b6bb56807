"""Arrays as images: their formats and sizes."""

from __future__ import annotations

import re
from dataclasses import KW_ONLY, dataclass

import numpy as np

from ._layouts import Array
from ._records import Parameter

# A format of whole bytes is named by its channels, their bits, and one of these endings.
_KINDS = {"": "u", "_snorm": "i", "ui": "u", "i": "i", "f": "f"}
_FORMAT = re.compile(r"(r|rg|rgba|bgra|d|sr|srg)(8|16|32)(|_snorm|ui|i|f)")
_CHANNELS = {"r": 1, "rg": 2, "rgba": 4, "bgra": 4, "d": 1, "sr": 1, "srg": 2}
_SRGB_OF_FOUR_CHANNELS = ("srgb8_alpha8", "sbgr8_alpha8")
# The ending for each kind of number that a shader sees, and each kind that the array has.
_ENDINGS = {("float", "u"): "", ("float", "i"): "_snorm", ("float", "f"): "f", ("uint", "u"): "ui", ("int", "i"): "i"}


@dataclass(frozen=True, eq=False)
class Image:
    """An array as an image, with what the array alone does not say. A plain array is an Image with the defaults.

    Attributes:
        texels: Of shape ([layers or depth,] height, width[, channels]). It is borrowed.
        format: Such as `srgb8_alpha8`. By default the shader's, or else the one that the array's type suggests.
        sampler: Such as `nearest,clamp`. By default a sampler filters linearly and repeats.
    """

    texels: Array
    _: KW_ONLY
    format: str | None = None
    sampler: str = ""


def describe_image(name: str, parameter: Parameter, texels: Array, chosen_format: str | None) -> str:
    """The format and size as the library takes them, such as `rgba8,64x32`."""
    rank = parameter.image_dimensions
    if texels.ndim not in (rank, rank + 1):
        raise ValueError(f"{name!r} is a {parameter.type.name}, so it takes an array of {rank} dimensions, or one more "
                         f"for the channels, not of the shape {texels.shape}")
    if texels.size == 0:
        raise ValueError(f"the image {name!r} has no texels")
    channels = texels.shape[rank] if texels.ndim > rank else 1
    image_format = chosen_format or parameter.image_format or _format_for(name, parameter, texels, channels)

    if match := _FORMAT.fullmatch("rgba8" if image_format in _SRGB_OF_FOUR_CHANNELS else image_format):
        dtype = np.dtype(f"{_KINDS[match[3]]}{int(match[2]) // 8}")
        if texels.dtype != dtype:
            raise TypeError(f"{name!r} has the format {image_format}, so it takes {dtype}, not {texels.dtype}")
        if channels != _CHANNELS[match[1]]:
            raise ValueError(f"{name!r} has the format {image_format}, so it takes {_CHANNELS[match[1]]} channels, "
                             f"not the {channels} of the shape {texels.shape}")
    elif texels.dtype.kind != "u" or not texels.dtype.isnative or channels != 1:
        raise TypeError(f"{name!r} has the packed format {image_format}, so it takes one unsigned integer a texel")
    return f"{image_format},{'x'.join(map(str, reversed(texels.shape[:rank])))}"


def _format_for(name: str, parameter: Parameter, texels: Array, channels: int) -> str:
    if channels not in (1, 2, 4):
        raise ValueError(f"the image {name!r} takes 1, 2 or 4 channels, not the {channels} of the shape {texels.shape}")
    ending = _ENDINGS.get((str(parameter.type.scalar), texels.dtype.kind))
    most_bytes = 2 if ending in ("", "_snorm") else 4
    if ending is None or texels.itemsize > most_bytes:
        raise TypeError(f"{name!r} is a {parameter.type.name}, which has no format with channels of {texels.dtype}")
    return f"{'rgba'[:channels]}{8 * texels.itemsize}{ending}"
