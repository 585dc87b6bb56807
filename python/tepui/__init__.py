"""Tepui, an optimizing shader compiler: compile and reflect shaders, and run compute shaders on NumPy arrays.

    shader = tepui.Shader("saxpy.comp")
    spirv = shader.compile().output
    shader.kernel().dispatch({"a": 2.0, "x": x, "y": y}, invocations=y.size)

Any call may be made from any thread, and those that compile or dispatch release the GIL.
"""

from . import _native
from ._errors import Diagnostic, Error, InternalError, ShaderWarning, Stopped, Timeout
from ._images import Image
from ._kernel import Kernel, StopSource
from ._records import (Compiled, Constant, Descriptor, Dimension, EntryPoint, Finished, Interface, Member,
                       PushConstants, Resource, Stage, Type, Variable)
from ._shader import HlslOptions, Shader, link

__version__: str = _native.version

__all__ = ["Compiled", "Constant", "Descriptor", "Diagnostic", "Dimension", "EntryPoint", "Error", "Finished",
           "HlslOptions", "Image", "Interface", "InternalError", "Kernel", "Member", "PushConstants", "Resource",
           "Shader", "ShaderWarning", "Stage", "StopSource", "Stopped", "Timeout", "Type", "Variable", "link"]

# Tracebacks then show the names by which these are caught.
for _exception in Error, InternalError, ShaderWarning, Stopped, Timeout:
    _exception.__module__ = __name__
