"""Reading, reflecting and compiling."""

import dataclasses
import os
import pickle
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import tepui

INCLUDING = """#version 450
#extension GL_GOOGLE_include_directive : require
#include <size.glsl>
layout(local_size_x = WIDTH, local_size_y = HEIGHT + DEEP) in;
void main() {}"""


class Shader(unittest.TestCase):
    def test_it_compiles_for_every_target(self) -> None:
        shader = tepui.Shader(Path("examples/square.comp"))
        self.assertEqual(shader.compile().output[:4], b"\x03\x02\x23\x07")
        self.assertIn("OpFMul", shader.compile(assembly=True).text)
        self.assertIn("my_square(", shader.compile("x86-64", symbol="my_square").c_header)
        self.assertEqual(shader.compile("gfx1030", wave_size=64).statistics["wave_size"], 64)
        self.assertIn("s_endpgm", shader.compile("gfx1030", assembly=True).text)
        self.assertIn("BUFFER[0]", shader.compile("tgsi").bindings)
        self.assertRaisesRegex(ValueError, "binary", lambda: shader.compile().text)
        self.assertRaisesRegex(ValueError, "one of 'spirv'", shader.compile, "dxil")

    def test_it_reads_hlsl_and_spirv(self) -> None:
        source = "RWBuffer<half> data : register(u1, space2); [numthreads(8, 1, 1)] void go() { data[0] = 1; }"
        hlsl = tepui.Shader(source=source, language="hlsl", stage="comp", entry="go",
                            hlsl=tepui.HlslOptions(shifts={("u", 2): 10}))
        again = tepui.Shader(source=bytearray(hlsl.compile().output), validate=True).reflect()
        self.assertEqual([(each.set, each.binding, each.kind) for each in again.resources],
                         [(2, 11, tepui.Descriptor.STORAGE_TEXEL_BUFFER)])
        self.assertEqual((again.entry_points[0].name, again.entry_points[0].workgroup_size), ("go", (8, 1, 1)))

    def test_defines_and_includes_from_any_path(self) -> None:
        with tempfile.TemporaryDirectory(prefix=os.fsdecode(b"caf\xc3\xa9 \xff")) as folder:
            header = Path(folder, "size.glsl")
            header.write_text("#define WIDTH 7\n")
            shader = tepui.Shader("a.comp", source=INCLUDING, include_folders=[header.parent],
                                  defines={"HEIGHT": 2, "DEEP": True})
        self.assertEqual(shader.reflect().entry_points[0].workgroup_size, (7, 3, 1))
        self.assertEqual(shader.included_files, [header])

    def test_the_include_callback_and_its_exception(self) -> None:
        files = {"pack/size.glsl": "#define WIDTH 5\n#define HEIGHT 1\n#define DEEP 0\n"}
        shader = tepui.Shader("a.comp", source=INCLUDING, include_folders=["pack"], read_include=files.get)
        self.assertEqual(shader.reflect().entry_points[0].workgroup_size, (5, 1, 1))
        with self.assertRaises(KeyError):
            tepui.Shader("a.comp", source=INCLUDING, include_folders=["other"], read_include=files.__getitem__)

    def test_specialization(self) -> None:
        shader = tepui.Shader("a.comp", source="""#version 450
            layout(local_size_x_id = 3) in;
            layout(constant_id = 0) const float GAIN = 1.5;
            layout(constant_id = 1) const bool ON = true;
            layout(binding = 0) buffer B { float b[]; };
            void main() { b[0] = ON ? GAIN : -GAIN; }""")
        self.assertEqual({each.id: each.default for each in shader.reflect().constants}, {0: 1.5, 1: True, 3: 1})
        kernel = shader.kernel(specialization={"GAIN": np.float32(0.1), "ON": False, 3: 2})
        result = np.zeros(1, np.float32)
        kernel.dispatch({"b": result}, groups=1)
        self.assertEqual((result[0], kernel.workgroup_size), (np.float32(-0.1), (2, 1, 1)))
        self.assertRaisesRegex(ValueError, "'GIAN'.* has 'GAIN'", shader.compile, specialization={"GIAN": 1})
        self.assertRaises(tepui.Error, shader.compile, specialization={3: 2.5})

    def test_reflection_is_plain_data(self) -> None:
        interface = tepui.Shader("examples/saxpy.comp").reflect()
        self.assertEqual(pickle.loads(pickle.dumps(interface)), interface)
        x = dataclasses.asdict(interface)["resources"][0]
        self.assertEqual((x["stages"], x["read_only"]), (tepui.Stage.COMPUTE, True))
        self.assertEqual(x["type"]["members"][0]["type"]["array"], ({"length": 0, "stride": 4},))
        self.assertEqual(interface.push_constants[0].size, 4)

    def test_linking_removes_an_unread_output(self) -> None:
        vertex = tepui.Shader("a.vert", source="""#version 450
            layout(location = 0) in vec4 p; layout(location = 0) out vec4 unread;
            void main() { gl_Position = p; unread = sin(p); }""")
        fragment = tepui.Shader("a.frag", source="#version 450\nvoid main() {}")
        self.assertIn("Sin", vertex.compile(assembly=True).text)
        self.assertNotIn("Sin", tepui.link([vertex, fragment], assembly=True)[0].text)

    def test_a_name_fixes_no_other_constant_of_its_id(self) -> None:
        source = "#version 450\nlayout(constant_id = 0) const int {} = 1; void main() {{}}"
        stages = [tepui.Shader(f"a.{stage}", source=source.format(stage.upper())) for stage in ("vert", "frag")]
        self.assertRaisesRegex(ValueError, "same ID as 'FRAG'", tepui.link, stages, specialization={"VERT": 2})

    def test_errors_have_places(self) -> None:
        with self.assertRaises(tepui.Error) as caught:
            tepui.Shader("C:/my shaders/a.comp.hlsl", source="[numthreads(1, 1, 1)]\nvoid main() { oops; }")
        first = pickle.loads(pickle.dumps(caught.exception)).diagnostics[0]
        self.assertEqual((first.file, first.line, first.column), ("C:/my shaders/a.comp.hlsl", 2, 15))
        self.assertIn("oops", first.message)
        self.assertRaises(FileNotFoundError, tepui.Shader, "missing.comp")
        self.assertRaisesRegex(ValueError, "source=", tepui.Shader, INCLUDING)
        self.assertRaisesRegex(ValueError, "'wgsl'", tepui.Shader, source="void main() {}", language="wgsl")
        self.assertRaisesRegex(tepui.Error, "compute", tepui.Shader("examples/lighting.frag").kernel)
        with self.assertWarnsRegex(tepui.ShaderWarning, "a.comp:2") as warned:
            tepui.Shader("a.comp", source="#version 450\n#extension GL_no_such : enable\nvoid main() {}")
        self.assertEqual(warned.filename, __file__)

    def test_threads_get_the_same_bytes(self) -> None:
        with ThreadPoolExecutor(4) as pool:
            outputs = set(pool.map(lambda _: tepui.Shader("examples/collatz.comp").compile().output, range(8)))
        self.assertEqual(len(outputs), 1)
