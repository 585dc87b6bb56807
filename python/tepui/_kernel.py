"""Compute shaders that run on the CPU, on NumPy's memory."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from typing import SupportsIndex

import numpy as np

from . import _native
from ._arguments import Arguments
from ._checks import word
from ._errors import Error, warn_of
from ._layouts import Array, contents_of, dtype_of, open_dimension
from ._records import Finished, Parameter

Extent = SupportsIndex | Sequence[SupportsIndex]


class StopSource:
    """Lets another thread end dispatches early, even endless ones. They then raise Stopped."""

    def __init__(self) -> None:
        self._source = _native.StopSource()

    def request(self) -> None:
        """Stops the dispatches that were given this source, and any that get it later. It does not wait for them."""
        self._source.request()

    @property
    def is_requested(self) -> bool:
        """Whether `request` has been called, or Ctrl-C has stopped a dispatch that had this source."""
        return self._source.is_requested()


class Kernel:
    """A compute shader that `Shader.kernel` has compiled for this machine. Any threads may dispatch it at once."""

    def __init__(self, name: str, kernel: _native.Kernel) -> None:
        self._name = name
        self._kernel = kernel
        self._workgroup_size = kernel.workgroup_size()
        self._parameters: dict[str, Parameter] = {}

    def __repr__(self) -> str:
        return f"<tepui.Kernel {self._name!r}>"

    @property
    def workgroup_size(self) -> tuple[int, int, int]:
        """In x, y and z."""
        return self._workgroup_size

    def dispatch(self, arguments: Mapping[str, object], *, groups: Extent | None = None,
                 invocations: Extent | None = None, threads: int = 0, timeout: float | None = None,
                 stop: StopSource | None = None) -> Finished:
        """Runs the shader in place on the arrays, without the GIL, and returns when it has ended.

        On the main thread, Ctrl-C stops it and raises KeyboardInterrupt.

        Args:
            arguments: Values by the name of a variable, a block or a member, or by `[SET:]BINDING`. Storage buffers,
                images and device addresses take arrays, which are neither copied nor converted. Push constants and
                uniforms take numbers, lists and dicts too, and are copied.
            groups: The number of workgroups: x, or up to three numbers in the order x, y, z.
            invocations: In place of `groups`, the least number of invocations. It is rounded up to whole workgroups.
            threads: 0 for one on each core.
            timeout: In seconds.
            stop: Lets another thread stop it.

        Raises:
            TypeError: A name is unknown, a member has no value, or a value has the wrong type.
            ValueError: An array has the wrong shape, or is not contiguous, not aligned or not writable.
            Timeout, Stopped: It was ended early.
            Error: A resource that the shader uses has no value, or cannot be bound.
        """
        if not isinstance(arguments, Mapping):
            raise TypeError("the arguments must be a dict of the shader's names and their values")
        if timeout is not None and not timeout > 0:
            raise ValueError(f"the timeout must be positive, not {timeout}")
        if stop is not None and not isinstance(stop, StopSource):
            raise TypeError(f"stop must be a StopSource, not {type(stop).__name__}")
        run_ms, printed, warnings = self._kernel.dispatch(
            {"groups": self._count_groups(groups, invocations), "threads": word(threads, "threads"),
             "timeout": None if timeout is None else float(timeout),
             "stop": _native.StopSource() if stop is None else stop._source,
             "on_main_thread": threading.get_ident() == threading.main_thread().ident},
            Arguments(self._find, arguments).bindings())
        warn_of([warnings])
        return Finished(run_ms, printed)

    def zeros(self, name: str, length: int | None = None) -> Array:
        """A new array with the layout of a buffer, a block or what an address points to, padding included.

        Structs give structured arrays, and 10 of a `vec3[]` have the shape (10, 4).

        Args:
            name: As in `dispatch`.
            length: The number of elements, if the type is or ends in an array with no size.
        """
        parameter = self._find(name)
        if parameter.kind not in ("buffer", "constants"):
            raise TypeError(f"{name!r} is a {parameter.type.name}, not a buffer")
        type_ = contents_of(parameter.pointee or parameter.type)
        if (length is None) != (open_dimension(type_) is None):
            raise TypeError(f"{name!r} is a {type_.name}, which {'needs a' if length is None else 'takes no'} length")
        count = 0 if length is None else word(length, "the length")
        if not type_.array:
            return np.zeros((), dtype_of(type_, count))
        if parameter.kind == "constants" and not parameter.pointee:  # It is packed by value, so it has no padding.
            return np.zeros([dimension.length for dimension in type_.array], dtype_of(type_).base)
        # A dtype is limited to 2 GiB, so the length stays out of it.
        first = dtype_of(type_, 1)
        return np.zeros((first.shape[0] if length is None else count, *first.shape[1:]), first.base)

    def _find(self, name: str) -> Parameter:
        parameter = self._parameters.get(name)
        if parameter is None:
            if not isinstance(name, str):
                raise TypeError(f"a name must be a str, such as 'values' or '0:1', not {name!r}")
            try:
                parameter = self._parameters[name] = self._kernel.parameter(name)
            except Error as error:
                raise TypeError(str(error).replace(": error: ", ": ", 1)) from None
        return parameter

    def _count_groups(self, groups: Extent | None, invocations: Extent | None) -> tuple[int, ...]:
        if groups is not None and invocations is None:
            return _three_axes(groups, "groups")
        if invocations is not None and groups is None:
            counts = _three_axes(invocations, "invocations")
            return tuple((count + size - 1) // size for count, size in zip(counts, self._workgroup_size))
        raise TypeError("a dispatch takes either groups or invocations")


def _three_axes(extent: Extent, what: str) -> tuple[int, ...]:
    counts = extent if isinstance(extent, Sequence) else (extent,)
    if not 1 <= len(counts) <= 3:
        raise ValueError(f"{what} takes one to three numbers, not {len(counts)}")
    return (*(word(count, what) for count in counts), 1, 1)[:3]
