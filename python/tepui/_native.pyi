"""The extension that python/native makes of the C++ API. Enumerations are numbered as in tepui/options.hpp."""

from collections.abc import Callable
from typing import TypedDict

from ._records import Compiled, Interface, Parameter

version: str

class SourceOptions(TypedDict):
    language: str
    stage: str
    entry: str
    target_environment: str
    defines: list[str]
    include_folders: list[bytes]
    debug_info: bool
    relaxed: bool
    validate: bool
    hlsl_version: str
    enable_16bit_types: bool
    row_major: bool
    layout: int
    shifts: list[tuple[str, int | None, int]]  # The class, the space and the amount.

class CompileOptions(TypedDict, total=False):
    target: int
    optimization: int
    specialization: dict[int, str]
    defaults: dict[int, str]
    symbol: str
    wave_size: int
    max_vgprs: int
    lanes: int
    assembly: bool
    strip_debug_info: bool
    strip_nonsemantic: bool
    preserve_bindings: bool
    preserve_interface: bool
    freeze_constants: bool

class DispatchSettings(TypedDict):
    groups: tuple[int, ...]
    threads: int
    timeout: float | None
    stop: StopSource
    on_main_thread: bool

class StopSource:
    def request(self) -> None: ...
    def is_requested(self) -> bool: ...

class Kernel:
    def workgroup_size(self) -> tuple[int, int, int]: ...
    def parameter(self, name: str, /) -> Parameter: ...
    def dispatch(
        self, settings: DispatchSettings, buffers: list[tuple[str, object, str, str]], /
    ) -> tuple[float, str, str]:
        """Takes each buffer's name, memory, image and sampler. Gives the milliseconds, the prints and the warnings."""

class Shader:
    def warnings(self) -> str: ...
    def included_files(self) -> list[bytes]: ...
    def reflect(self, options: CompileOptions, /) -> Interface: ...
    def compile(self, options: CompileOptions, /) -> Compiled: ...
    def kernel(self, options: CompileOptions, /) -> Kernel: ...

def read(
    name: bytes,
    contents: str | bytes | None,
    options: SourceOptions,
    read_include: Callable[[str], str | bytes | None] | None,
) -> Shader: ...
def link(stages: list[Shader], options: CompileOptions, /) -> list[Compiled]: ...
