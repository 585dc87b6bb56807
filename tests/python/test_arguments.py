"""What a dispatch takes, and what it refuses."""

import array
import unittest

import numpy as np

import tepui


def kernel_of(source: str) -> tepui.Kernel:
    extensions = "GL_EXT_buffer_reference", "GL_EXT_debug_printf", "GL_EXT_shader_explicit_arithmetic_types"
    header = "#version 450\n" + "".join(f"#extension {name} : require\n" for name in extensions)
    return tepui.Shader("a.comp", source=header + source).kernel()


class Arguments(unittest.TestCase):
    def refuses(self, kernel: tepui.Kernel, arguments: dict[str, object], error: type[Exception], text: str) -> None:
        self.assertRaisesRegex(error, text, kernel.dispatch, arguments, groups=1)

    def test_arrays_of_scalars(self) -> None:
        kernel = tepui.Shader("examples/saxpy.comp").kernel()
        x, y = np.ones(6, np.float32), np.zeros(8, np.float32)
        x.flags.writeable = False
        kernel.dispatch({"a": 2, "x": x, "1": y[1:7].reshape(2, 3)}, groups=1)
        self.assertEqual(y.tolist(), [0, 2, 2, 2, 2, 2, 2, 0])
        other = array.array("f", [1])
        kernel.dispatch({"a": np.float64(3), "X": x.tobytes(), "Y": other}, invocations=1)
        self.assertEqual(other[0], 4)
        kernel.dispatch({"a": 1, "x": x[:0], "y": y[:0]}, invocations=0)

        bad: list[tuple[object, type[Exception], str]] = [
            (np.zeros(4), TypeError, "'y' is a float.*float32, not of float64"),
            (np.zeros(4, np.uint8), TypeError, "not of uint8"),
            (np.zeros(4, ">f4"), TypeError, "not of >f4"),
            (np.zeros(4, object), TypeError, "not of object"),
            (array.array("d", [1]), TypeError, "not of float64"),
            ([1.0], TypeError, "in place.*not list"),
            (np.float32(1), TypeError, "in place"),
            (y[::2], ValueError, "contiguous"),
            (y.reshape(2, 4).T, ValueError, "contiguous"),
            (x, ValueError, "read-only"),
            (bytes(8), ValueError, "read-only"),
            (y.view(np.uint8)[1:9].view(np.float32), ValueError, "misaligned"),
            (y.data.cast("B")[1:9], ValueError, "misaligned")]
        for value, error, text in bad:
            self.refuses(kernel, {"a": 1, "x": x, "y": value}, error, text)
        self.refuses(kernel, {"a": 1, "x": x}, tepui.Error, "nothing is bound to the storage buffer 'Y'")
        self.refuses(kernel, {"a": 1, "x": x, "z": y}, TypeError, "no resource or member called 'z'")
        self.refuses(kernel, {"a": 1, "x": x, "y": y, "Y": y}, TypeError, "the same thing")
        self.assertEqual(y.tolist(), [0, 2, 2, 2, 2, 2, 2, 0])

    def test_padding_must_show(self) -> None:
        kernel = kernel_of("layout(binding = 0) buffer B { vec3 points[]; }; void main() { points[1].z = 1; }")
        points = kernel.zeros("points", 4)
        kernel.dispatch({"points": points}, groups=1)
        self.assertEqual((points.shape, points[1, 2], points.sum()), ((4, 4), 1, 1))
        for shape in (4, 3), (12,):
            self.refuses(kernel, {"points": np.zeros(shape, np.float32)}, ValueError, r"\(n, 4\)")

        dense = kernel_of("layout(binding = 0) buffer B { vec4 v[]; }; void main() { v[0].x = 1; }")
        dense.dispatch({"v": np.zeros(8, np.float32)}, groups=1)
        self.refuses(dense, {"v": np.zeros((4, 3), np.float32)}, ValueError, r"\(n, 4\)")
        self.refuses(dense, {"v": np.zeros(6, np.float32)}, ValueError, "end within one")

    def test_structs(self) -> None:
        kernel = kernel_of("""struct Item { vec3 from; vec3 to; int tag; mat3 turn; };
            layout(binding = 0) buffer A { Item items[]; };
            layout(binding = 1) buffer B { uint count; double sums[]; };
            void main() { count = sums.length(); sums[1] = items[1].to.y + items[1].tag + items[1].turn[2][1]; }""")
        items, totals = kernel.zeros("items", 2), kernel.zeros("B", 3)
        items["to"][1, 1], items["tag"][1], items["turn"][1, 2, 1] = 1, -20, 300
        kernel.dispatch({"items": items, "B": totals}, groups=1)
        self.assertEqual((totals["count"], totals["sums"].tolist()), (3, [0, 281, 0]))

        def own(*fields: tuple[str, str]) -> object:
            return np.zeros(2, [*fields, ("tag", "i4"), ("turn", "(3,4)f4")])

        kernel.dispatch({"items": own(("start", "3f4"), ("pad", "f4"), ("to", "3f4")), "B": totals}, groups=1)
        unpadded = own(("from", "3f4"), ("to", "3f4"), ("pad", "f4"))
        swapped = own(("to", "3f4"), ("pad", "f4"), ("from", "3f4"))
        for wrong in unpadded, swapped, np.zeros((2, 20), np.float32):
            self.refuses(kernel, {"items": wrong, "B": totals}, TypeError, "kernel.zeros")
        self.refuses(kernel, {"items": items, "sums": np.zeros(3)}, TypeError, "only part of")

    def test_constants(self) -> None:
        kernel = kernel_of("""struct Light { vec2 at; bool is_on; };
            layout(push_constant) uniform Push { uint64_t seed; uint count; };
            layout(binding = 0, row_major) uniform Scene { mat2x3 turn; Light lights[2]; };
            layout(binding = 1) buffer B { float b[4]; };
            void main() { b = float[](float(seed >> 40), count, turn[1][2], lights[1].is_on ? lights[1].at.y : 0); }""")
        b = kernel.zeros("b")
        lights = [{"at": (0, 0), "is_on": False}, {"at": (1, 9), "is_on": True}]
        good = {"b": b, "push": {"seed": 5 << 40, "count": 7}, "turn": [[1, 2, 3], [4, 5, 6]], "lights": lights}
        kernel.dispatch(good, groups=1)
        self.assertEqual(b.tolist(), [5, 7, 6, 9])

        scene = kernel.zeros("Scene")
        scene["lights"][1] = ((0, 4), 1)
        turn = np.arange(6, dtype=np.float32).reshape(3, 2).T
        kernel.dispatch({"b": b, "count": 1, "push": bytes(12), "turn": turn, "Scene": scene}, groups=1)
        self.assertEqual(b.tolist(), [0, 1, 5, 4])

        self.refuses(kernel, {**good, "push": {"seed": 0}}, TypeError, "also needs 'count'")
        self.refuses(kernel, {**good, "push": {"seed": 0, "count": -1}}, ValueError, "cannot hold -1")
        self.refuses(kernel, {**good, "push": {"seed": 0, "count": 1.5}}, TypeError, "an integer, not float")
        self.refuses(kernel, {**good, "push": bytes(8)}, ValueError, "12 bytes")
        self.refuses(kernel, {**good, "turn": np.zeros((2, 3))}, TypeError, "not an array of float64")
        self.refuses(kernel, {**good, "turn": [[1, 2], [3, 4]]}, ValueError, r"'turn\[0\]' takes a list of 3")
        self.refuses(kernel, {**good, "b": b[:3]}, ValueError, "of 16 bytes")

    def test_addresses_and_printing(self) -> None:
        kernel = kernel_of("""layout(buffer_reference) buffer Ints { int i[]; };
            layout(push_constant) uniform Push { int step; Ints ints; };
            void main() { ints.i[1] += step; debugPrintfEXT("%d", ints.i[1]); }""")
        ints = np.array([1, 2], np.int32)
        self.assertEqual(kernel.dispatch({"ints": ints, "step": 5}, groups=1).printed.strip(), "7")
        self.assertEqual(ints.tolist(), [1, 7])
        self.refuses(kernel, {"ints": np.zeros(2, np.int64), "step": 5}, TypeError, "int32, not of int64")
        self.refuses(kernel, {"ints": ints.ctypes.data, "step": 5}, TypeError, "not int")

    def test_images(self) -> None:
        kernel = kernel_of("""layout(binding = 0) uniform sampler2D picture;
            layout(binding = 1) uniform sampler other;
            layout(binding = 2) uniform texture2D again;
            layout(binding = 3, rg32f) uniform image2DArray result;
            void main() {
              vec2 at = vec2(0.55, 0.5);
              imageStore(result, ivec3(2, 0, 1), vec4(textureLod(picture, at, 0).r,
                                                      textureLod(sampler2D(again, other), at, 0).r, 0, 0));
            }""")
        result = np.zeros((2, 1, 3, 2), np.float32)
        good = {"picture": tepui.Image(np.array([[0, 255]], np.uint8), sampler="nearest"), "result": result,
                "again": np.array([[1, 3]], np.float16), "other": "nearest"}
        kernel.dispatch(good, groups=1)
        self.assertEqual(result[1, 0, 2].tolist(), [1, 3])
        self.refuses(kernel, {**good, "result": result.astype(np.int32)}, TypeError, "rg32f.*float32, not int32")
        self.refuses(kernel, {**good, "result": result[0, 0]}, ValueError, "3 dimensions")
        self.refuses(kernel, {**good, "again": np.zeros((2, 2))}, TypeError, "float64")
        self.refuses(kernel, {**good, "again": np.zeros((2, 2, 3), np.uint8)}, ValueError, "1, 2 or 4 channels")
