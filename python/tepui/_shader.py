"""Reading, reflecting and compiling shaders."""

from __future__ import annotations

import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from . import _native
from ._checks import choice, word
from ._errors import warn_of
from ._kernel import Kernel
from ._records import Compiled, Interface

# These three are in the order of the enumerations of tepui/options.hpp.
Target = Literal["spirv", "x86-64", "tgsi", "gfx1030"]
Optimization = Literal["none", "speed", "size"]
BufferLayout = Literal["relaxed", "gl", "dx", "scalar"]

AnyPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Number = bool | int | float | np.bool_ | np.number[Any]
Constants = Mapping[Any, Number]  # By name or ID. A type of `str | int` would refuse a dict of only names.


@dataclass(frozen=True, kw_only=True)
class HlslOptions:
    """How HLSL is read.

    Attributes:
        version: Of the language: `2018`, `2021` or `202x`.
        enable_16bit_types: `half` has 16 bits, and `int16_t` and its like exist.
        row_major: For matrices that do not say how they are stored.
        layout: The rules for offsets in buffers: DXC's default for Vulkan, std140 and std430, DirectX's, or C's.
        shifts: What is added to a class's registers to give bindings: `{"t": 16}`, or in space 1 `{("t", 1): 16}`.
    """

    version: Literal["2018", "2021", "202x"] = "2021"
    enable_16bit_types: bool = False
    row_major: bool = False
    layout: BufferLayout = "relaxed"
    shifts: Mapping[str | tuple[str, int], int] = field(default_factory=dict)


class Shader:
    """A shader that has been read, to be reflected, compiled or run any number of times. It never changes.

    Args:
        path: A file of GLSL, HLSL, SPIR-V or SPIR-V assembly. Its extension gives the language and the stage.
        source: Text, or the bytes of a file, to take in place of reading `path`. That is then only its name.
        language: `glsl`, `hlsl` or `spvasm`, where the extension does not say. Text with no extension is GLSL.
        stage: `vert`, `frag`, `comp` and so on, or a profile of HLSL, where the extension does not say.
        entry: HLSL's entry function, the name that GLSL's `main` gets, or one of a SPIR-V module's entry points.
        defines: Macros and their values. True and False are 1 and 0, and None defines a macro as 1.
        include_folders: Where `#include` looks.
        read_include: If given, `#include` asks it for each path of its search, and never the disk. It returns the
            file's contents, or None if there is no such file. It is called on another thread, before this returns.
        target_environment: For text: `vulkan1.0` to `vulkan1.4`, or `spv1.0` to `spv1.6`.
        debug_info: Keep the source and its line numbers.
        relaxed: Accept OpenGL's loose uniforms, and assign missing bindings and locations.
        validate: Have SPIRV-Tools check binary input and SPIR-V output.
        hlsl: The options that only HLSL has.

    Raises:
        OSError: The file does not exist.
        Error: The shader is wrong or unsupported. The front end's warnings are issued as ShaderWarning.
    """

    def __init__(self, path: AnyPath | None = None, *, source: str | bytes | bytearray | memoryview | None = None,
                 language: str = "", stage: str = "", entry: str = "", defines: Mapping[str, object] | None = None,
                 include_folders: Iterable[AnyPath] = (),
                 read_include: Callable[[str], str | bytes | None] | None = None,
                 target_environment: str = "vulkan1.3", debug_info: bool = False, relaxed: bool = False,
                 validate: bool = False, hlsl: HlslOptions = HlslOptions()) -> None:
        if path is None and source is None:
            raise TypeError("a Shader needs a path or a source")
        name = _encode_path("<source>" if path is None else path)
        if source is None:
            if b"\n" in name or name.startswith(b"\x03\x02\x23\x07"):
                raise ValueError("the first argument is a path: give a shader's contents as source=...")
            os.stat(os.fsdecode(name))  # Python's own exception, for a file that is not there.
        if isinstance(include_folders, (str, bytes, os.PathLike)):
            raise TypeError("include_folders must be a list of folders, not a single one")
        if defines is not None and not isinstance(defines, Mapping):
            raise TypeError("defines must map the names of macros to their values")
        if language:
            choice(language, ("glsl", "hlsl", "spvasm", "tir"), "the language")
        options: _native.SourceOptions = {
            "language": language, "stage": stage, "entry": entry, "target_environment": target_environment,
            "defines": [_definition(macro, value) for macro, value in (defines or {}).items()],
            "include_folders": [_encode_path(folder) for folder in include_folders],
            "debug_info": debug_info, "relaxed": relaxed, "validate": validate,
            "hlsl_version": hlsl.version, "enable_16bit_types": hlsl.enable_16bit_types, "row_major": hlsl.row_major,
            "layout": choice(hlsl.layout, get_args(BufferLayout), "the layout"),
            "shifts": [_shift(registers, amount) for registers, amount in hlsl.shifts.items()]}
        contents = source if source is None or isinstance(source, (str, bytes)) else memoryview(source).tobytes()
        self._name = os.fsdecode(name)
        self._shader = _native.read(name, contents, options, read_include)
        warn_of([self._shader.warnings()])

    def __repr__(self) -> str:
        return f"<tepui.Shader {self._name!r}>"

    @property
    def included_files(self) -> list[Path]:
        """What `#include` read, sorted: the files to watch for reloading."""
        return [Path(os.fsdecode(path)) for path in self._shader.included_files()]

    def reflect(self, *, specialization: Constants | None = None) -> Interface:
        """All that the shader declares, used or not. Open specialization constants count with their defaults."""
        return self._shader.reflect({"specialization": _constants([self], specialization)})

    def compile(self, target: Target = "spirv", *, optimization: Optimization = "speed",
                specialization: Constants | None = None, assembly: bool = False, defaults: Constants | None = None,
                freeze_constants: bool = False, strip_debug_info: bool = False, strip_nonsemantic: bool = False,
                preserve_bindings: bool = False, preserve_interface: bool = False, wave_size: Literal[32, 64] = 32,
                max_vgprs: int = 0, lanes: Literal[0, 8, 16] = 0, symbol: str = "tepui_shader") -> Compiled:
        """Compiles to SPIR-V, an x86-64 ELF object, TGSI text or a gfx1030 code object.

        Args:
            specialization: Values that fix specialization constants, by name or ID. The others stay open in SPIR-V,
                and take their defaults in machine code.
            assembly: Give text in place of a binary.
            defaults: Other defaults for the constants that stay open.
            freeze_constants: The open constants take their defaults.
            strip_debug_info: Names and lines go.
            strip_nonsemantic: Non-semantic instructions go, and the decorations for reflection on HLSL.
            preserve_bindings: Unused resources stay.
            preserve_interface: All that an entry point lists stays, such as unused inputs.
            wave_size: For gfx1030.
            max_vgprs: For gfx1030: a limit on vector registers, or 0 for none.
            lanes: For x86-64: how many invocations run at a time, or 0 to choose by the shader.
            symbol: For x86-64: the name of the object's function.

        Raises:
            Error: The target lacks something that the shader uses, or a value does not suit its constant.
        """
        compiled = self._shader.compile({
            "target": choice(target, get_args(Target), "the target"), "optimization": _level(optimization),
            "specialization": _constants([self], specialization), "defaults": _constants([self], defaults),
            "assembly": assembly, "freeze_constants": freeze_constants, "strip_debug_info": strip_debug_info,
            "strip_nonsemantic": strip_nonsemantic, "preserve_bindings": preserve_bindings,
            "preserve_interface": preserve_interface, "wave_size": word(wave_size, "wave_size"),
            "max_vgprs": word(max_vgprs, "max_vgprs"), "lanes": word(lanes, "lanes"), "symbol": symbol})
        warn_of(f"{self._name}: warning: {warning}" for warning in compiled.warnings)
        return compiled

    def kernel(self, *, optimization: Optimization = "speed", specialization: Constants | None = None,
               lanes: Literal[0, 8, 16] = 0) -> Kernel:
        """Compiles a compute shader for this machine's CPU. The arguments are those of `compile`."""
        return Kernel(self._name, self._shader.kernel({
            "optimization": _level(optimization), "specialization": _constants([self], specialization),
            "lanes": word(lanes, "lanes")}))


def link(stages: Iterable[Shader], *, optimization: Optimization = "speed", specialization: Constants | None = None,
         assembly: bool = False, strip_debug_info: bool = False, strip_nonsemantic: bool = False,
         preserve_bindings: bool = False) -> list[Compiled]:
    """Compiles all the stages of one graphics pipeline together, and gives their SPIR-V in the order of `stages`.

    What the next stage never reads goes, and constants and duplicates are passed through. The other arguments are
    those of `Shader.compile`, and hold for every stage.
    """
    shaders = list(stages)
    if not all(isinstance(shader, Shader) for shader in shaders):
        raise TypeError("the stages must be Shader objects")
    return _native.link([shader._shader for shader in shaders], {
        "optimization": _level(optimization), "specialization": _constants(shaders, specialization),
        "assembly": assembly, "strip_debug_info": strip_debug_info, "strip_nonsemantic": strip_nonsemantic,
        "preserve_bindings": preserve_bindings})


def _encode_path(path: AnyPath) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("a path cannot hold a null byte; give a shader's contents as source=...")
    return encoded


def _level(optimization: Optimization) -> int:
    return choice(optimization, get_args(Optimization), "the optimization")


def _definition(macro: str, value: object) -> str:
    if value is None:
        return macro
    return f"{macro}={int(value) if isinstance(value, (bool, np.bool_)) else value}"


def _shift(registers: str | tuple[str, int], amount: int) -> tuple[str, int | None, int]:
    register_class, space = (registers, None) if isinstance(registers, str) else registers
    choice(register_class, ("b", "t", "s", "u"), "a register's class")
    return register_class, None if space is None else word(space, "a space"), word(amount, "a shift")


def _constants(shaders: list[Shader], values: Constants | None) -> dict[int, str]:
    """The values as the library takes them: as text, by ID."""
    if not values:
        return {}
    known = [constant for shader in shaders for constant in shader._shader.reflect({}).constants]
    texts = {}
    for key, value in values.items():
        ids = {constant.id for constant in known if key in (constant.name, constant.id)}
        if not ids:
            names = ", ".join(f"{constant.name!r} ({constant.id})" for constant in known)
            raise ValueError(f"there is no specialization constant {key!r}; the shader has {names or 'none'}")
        # The library fixes an ID in all the stages that it links.
        others = {constant.name for constant in known if constant.id in ids} - {key}
        if isinstance(key, str) and others:
            raise ValueError(f"{key!r} has the same ID as {min(others)!r}, which would get its value too")
        for each in ids:
            texts[each] = _number_text(key, value)
    return texts


def _number_text(key: str | int, value: object) -> str:
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    raise TypeError(f"the specialization constant {key!r} takes a number, not {type(value).__name__}")
