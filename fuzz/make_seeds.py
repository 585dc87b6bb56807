"""Makes the fuzzers' first inputs from the project's own tests: make_seeds.py TEPUI FOLDER."""
import re
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LARGEST = 8192
NOTE, TEXT = 1, 6  # sections of a code object

RUN_OPTIONS = [
    b"set a.points=1,2.5,-3e4,0x10,nan,inf\nprint a\nsave a.points[1]",
    b"zeros b[1]._2=3\nset 1[1]._0=255\nset 0:1[1]._2[2][1]=-7\nprint b[1]\nsave b[1]",
    b"zeros 1:0=64B\nbind p._0=abcdefgh\nset push._1=1,2,3,4,5,6\nprint p\nprint p._0\nsave c",
    b"image t=rgba16f,4x4,mips\nzeros t=\nsampler t=nearest,clamp,lequal,white,mip-linear\nprint t\nsave t",
    b"zeros u=2x2x12\nimage v=2x1x1,r8i\nbind v=ab\nbind w=12345678\nprint u\nprint v\nsave w",
]
TEXTS = [
    b"p%d %8.3v2lf %#v3x %% %-+5lu %g\n",
    b"c\x00true", b"c\x01-128", b"c\x020xffffffffff", b"c\x031.5e-3",
    b"s\xef\xbb\xbf// void main\r\n/* x */ void mainImage(out vec4 o, vec2 p) { o = vec4(1); }",
    b's#define A(x, y) (x + y) \\\n * B\n#define B A(1, [2])\n#include "a.h"\n#if B\nA(B, {A(3, 4)})\n#undef B\n',
    b"sconst int n = int(2) << 0x3u; struct S { vec4 a[n * (1 + n)], b[n % 3]; } s = {}, t;",
    b"sif (a) do { switch (b) { case 1: for (;;) c; } } while (d); else if (e) f; else {}",
]


def npy_files() -> Iterator[bytes]:
    for resource, shape in enumerate([(2, 3), (4,), (2, 2, 4), (6, 1, 1), (2, 1, 2, 1), (3, 4), (2, 4)]):
        for code in ["<f4", "|u1", "<i8", "<f2"]:
            header = repr({"descr": code, "fortran_order": False, "shape": shape}).encode()
            size = int(code[2])
            for extent in shape:
                size *= extent
            yield b"n%c\x93NUMPY\x01\x00" % resource + struct.pack("<H", len(header)) + header + bytes(size)


def section(elf: bytes, index: int) -> bytes:
    (table,) = struct.unpack_from("<Q", elf, 0x28)
    offset, size = struct.unpack_from("<QQ", elf, table + 64 * index + 24)
    return elf[offset:offset + size]


def pass_tests() -> Iterator[bytes]:
    prelude = (ROOT / "tests/common/ir_text.hpp").read_text().split('R"(')[1].split(')";')[0]
    for path in sorted(ROOT.glob("tests/passes/*.tir")):
        for body in re.findall(r"^==[^\n]*\n(.*?)^--$", path.read_text(), re.M | re.S):
            yield (prelude + ("" if "function @main" in body else "function @main\n") + body).encode()


def hlsl_sources() -> Iterator[bytes]:
    """The project's HLSL files, and the raw strings of its tests that hold some, each under a line of flags."""
    texts = [path.read_bytes() for folder in ["examples", "tests"]
             for path in sorted(ROOT.glob(f"{folder}/**/*.hlsl"))]
    for path in sorted(ROOT.glob("tests/hlsl*/**/*.cpp")):
        texts += re.findall(rb'R"\((.*?)\)"', path.read_bytes(), re.S)
    for text in texts:
        yield (b"// cs_6_8\n" if b"numthreads" in text else b"// ps_6_8\n") + text


def main(tepui: str, folder: Path) -> None:
    def output(*arguments: str | Path) -> bytes:
        return subprocess.run([tepui, *arguments], capture_output=True, check=False).stdout

    seeds: dict[str, list[bytes]] = {"spirv": [], "text": list(pass_tests()), "hlsl": list(hlsl_sources()),
                                     "parsers": [*npy_files(), *TEXTS, *(b"r" + lines for lines in RUN_OPTIONS)]}
    folder.mkdir(parents=True, exist_ok=True)
    module = folder / "module.spv"
    for shader in sorted(path for end in ["comp", "frag", "spvasm"] for path in ROOT.glob(f"tests/**/*.{end}")):
        module.write_bytes(output("compile", shader, "-O0", "-o", "-"))
        seeds["spirv"].append(module.read_bytes())
        seeds["text"].append(output("show", "ir", "-O0", module))
        code_object = output("compile", module, "-t", "gfx1030", "-o", "-")
        if code_object:
            note = section(code_object, NOTE).partition(b"AMDGPU\0\0")[2]
            seeds["parsers"] += [b"h" + code_object, b"m" + note, b"i" + section(code_object, TEXT)]
    module.unlink()
    for target, inputs in seeds.items():
        (folder / target).mkdir(exist_ok=True)
        for number, seed in enumerate(each for each in inputs if 1 < len(each) <= LARGEST):
            (folder / target / str(number)).write_bytes(seed)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
