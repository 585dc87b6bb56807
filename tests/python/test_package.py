"""The installed package as a whole. tests/package/wheel.sh runs these files beside the examples and the manual."""

import importlib.metadata
import inspect
import re
import sys
import unittest
from pathlib import Path

import tepui

FOLDER = Path(tepui.__file__).parent


class Package(unittest.TestCase):
    def test_the_manuals_examples_run(self) -> None:
        examples = re.findall(r"```python\n(.*?)```", Path("python.md").read_text(), re.DOTALL)
        self.assertGreater(len(examples), 1)
        exec("\n".join(examples), {})

    def test_it_is_installed_with_its_types_and_licences(self) -> None:
        self.assertTrue(FOLDER.is_relative_to(sys.prefix))
        self.assertEqual(tepui.__version__, importlib.metadata.version("tepui"))
        for name in "py.typed", "_native.pyi", "licences/nanobind/LICENSE", "licences/glslang":
            self.assertTrue((FOLDER / name).exists(), name)

    def test_it_loads_its_own_front_end(self) -> None:
        tepui.Shader("examples/square.comp")
        paths = set(re.findall(r"/\S*(?:tepui-frontend|libglslang|libSPIRV)\S*", Path("/proc/self/maps").read_text()))
        self.assertIn(str(FOLDER.resolve() / "tepui-frontend.so"), paths)
        for path in paths:
            self.assertTrue(path.startswith((str(FOLDER.resolve()), "/usr/lib")), path)

    def test_everything_public_has_a_docstring(self) -> None:
        for name in tepui.__all__:
            thing = getattr(tepui, name)
            self.assertFalse((thing.__doc__ or name + "(").startswith(name + "("), name)
            for member, value in vars(thing).items():
                if not member.startswith("_") and (inspect.isfunction(value) or isinstance(value, property)):
                    self.assertTrue(value.__doc__, f"{name}.{member}")
