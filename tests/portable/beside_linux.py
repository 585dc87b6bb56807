#!/usr/bin/env python3
"""Checks that a cross build writes the same bytes as the one for x86-64 Linux:

    beside_linux.py windows|aarch64 LINUX_BUILD CROSS_BUILD

Each side runs the same commands in its own copy of one folder, and then all the files must agree.
"""

import os
import random
import re
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EMULATORS = {"windows": ["wine"], "aarch64": ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]}
SECONDS = 300

FLOAT_OPERATIONS = {
    1: "Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp Log Exp2 Log2 Sqrt InverseSqrt RoundEven Fract",
    2: "FAdd FDiv FRem FMod Pow Atan2 NMin",
    3: "Fma FMix SmoothStep",
}
# Zeros, infinities, a quiet and a signalling NaN, a denormal, one, the float nearest to pi, and 2^31.
SPECIAL_FLOATS = [0, 1 << 31, 0x7F800000, 0xFF800000, 0xFFC00001, 0x7F800001, 1, 0x3F800000, 0x40490FDB, 0x4F000000]
FOLDED_PRELUDE = """version 1.4
Capability Shader
Capability Float16
Capability Float64
MemoryModel Logical GLSL450
EntryPoint @main @buffer GLCompute "main"
@words = TypeRuntimeArray u32 [ Decorate ArrayStride 4 ]
@block = TypeStruct @words [ Decorate Block ] [ MemberDecorate 0 Offset 0 ]
@buffer = Variable StorageBuffer*@block StorageBuffer [ Decorate Binding 0 ]
@void = TypeFunction void
@main = Function void @void None
function @main
"""

HLSL = """#include "部品\\\\шаг.h"
RWStructuredBuffer<uint64_t> totals;
[numthreads(8, 1, 1)] void main(uint i : SV_DispatchThreadID) { totals[i] += STEP * i; }
"""

# All must succeed. What one prints is compared too.
COMMANDS = [
    "compile spirv --out-dir out/spirv --stats out/stats.jsonl",
    "compile spirv -O0 --out-dir out/plain",
    "compile spirv/kernels -t x86-64 --out-dir out/x86",
    "compile spirv/kernels -t gfx1030 --out-dir out/rdna",
    "compile spirv/blur.spv spirv/lighting.spv -t tgsi --out-dir out/tgsi",
    "compile folded.tir -o out/folded.spv",
    "compile é/影.comp.hlsl -o é/🌋.spv --depfile é/🌋.d",
    "compile é/影.comp.hlsl -o -",
    "dxc -spirv -T ps_6_0 -E shade tint.hlsl -Fo é/оттенок.spv",
    "opt -Os - -o -",
    "diff é/O0.jsonl é/Os.jsonl",
    "report é/影.comp.hlsl",
    "report é/影.comp.hlsl -o out/report.html",
    "run é/影.comp.hlsl --on cpu --set totals=18446744073709551615,1,2 --print totals",
    "run spirv/collatz.spv --on gfx1030 --set numbers=1,6,27 --zeros steps=3 --print steps",
    "run spirv/tepuis.spv --on cpu --size 64x32 -o out/picture.npy",
]

# What the cross build lacks, and the words by which it must say so.
REFUSALS = {
    "compile collatz.comp": "GLSL is not supported by this build",
    "compile spirv/collatz.spv -S": "SPIR-V assembly is not supported by this build",
    "run spirv/collatz.spv --on vulkan --set numbers=1 --zeros steps=1": "the Vulkan device is not supported",
    "run spirv/tepuis.spv --size 4x4 -o out/picture.png": "PNG is not supported by this build",
    "verify spirv/collatz.spv": "not supported on Windows",
}


def some_float(generator: random.Random) -> int:
    kind = generator.randrange(8)
    if kind == 0:
        return generator.choice(SPECIAL_FLOATS)
    if kind < 3:
        return generator.getrandbits(32)
    return int.from_bytes(struct.pack("<f", generator.uniform(-1, 1) * 10 ** generator.randrange(-1, 3)), "little")


def shader_of_constants(samples: int) -> str:
    """Stores what operations give for seeded constants, which the compiler works out with the host's arithmetic."""
    generator = random.Random(1)
    lines: list[str] = []

    def add(instruction: str) -> str:
        name = f"%v{len(lines)}"
        lines.append(f"{name} = {instruction}")
        return name

    def constant() -> str:
        return add(f"Bitcast f32 u32({some_float(generator)})")

    def store(word: str) -> None:
        pointer = add(f"AccessChain StorageBuffer*u32 @buffer u32(0) u32({len(lines)})")
        lines.append(f"Store {pointer} {word}")

    for _ in range(samples):
        for count, names in FLOAT_OPERATIONS.items():
            for name in names.split():
                store(add("Bitcast u32 " + add(f"{name} f32 " + " ".join(constant() for _ in range(count)))))
        for width in "f16", "f64":
            store(add("Bitcast u32 " + add("FConvert f32 " + add(f"FConvert {width} {constant()}"))))
        for name in "ConvertFToU", "ConvertFToS":
            store(add(f"{name} u32 {constant()}"))
    return FOLDED_PRELUDE + "\n".join(lines) + "\nReturn\n"


def make_inputs(folder: Path, linux: Path) -> None:
    examples = [ROOT / "examples" / name for name in ("blur.comp", "collatz.comp", "lighting.frag", "tepuis.frag")]
    for sources, subfolder in (examples, "spirv"), ([ROOT / "tests/cases/kernels"], "spirv/kernels"):
        subprocess.run([linux / "tepui", "compile", "-O0", *sources, "--out-dir", folder / subfolder], check=True)
    for name in "collatz.comp", "tint.hlsl":
        shutil.copy(ROOT / "examples" / name, folder)
    (folder / "folded.tir").write_text(shader_of_constants(100))
    (folder / "é/部品").mkdir(parents=True)
    (folder / "é/部品/шаг.h").write_bytes(b"#define STEP 10\r\n")
    (folder / "é/影.comp.hlsl").write_text(HLSL, encoding="utf-8")
    for level in "O0", "Os":
        command = f"compile -{level} spirv/blur.spv --stats é/{level}.jsonl"
        output_of([str(linux / "tepui"), *command.split()], folder)


def run(command: list[str], folder: Path) -> subprocess.CompletedProcess[bytes]:
    given = (folder / "spirv/blur.spv").read_bytes()
    # Wine's services would inherit a pipe, and keep it open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
        ended = subprocess.run(command, cwd=folder, input=given, stdout=output, stderr=messages, timeout=SECONDS)
        output.seek(0)
        messages.seek(0)
        return subprocess.CompletedProcess(command, ended.returncode, output.read(), messages.read())


def output_of(command: list[str], folder: Path) -> bytes:
    ended = run(command, folder)
    if ended.returncode != 0:
        sys.exit(f"{shlex.join(command)} ended with {ended.returncode}:\n{ended.stderr.decode(errors='replace')}")
    return ended.stdout


def use_program(program: list[str], folder: Path) -> None:
    for number, command in enumerate(COMMANDS):
        printed = output_of(program + command.split(), folder)
        (folder / f"printed-{number}-{command.split()[0]}").write_bytes(printed)


def use_core(program: list[str], folder: Path) -> None:
    output_of([*program, "folded.tir", *(str(path) for path in folder.rglob("*.spv"))], folder)


def faults_of_windows(linux: Path, cross: Path, ours: Path, theirs: Path) -> list[str]:
    # Both sides get the same stand-in for Graphviz.
    subprocess.run(["cc", ROOT / "tests/portable/dot.c", "-o", ours.parent / "dot"], check=True)
    os.environ["PATH"] = f"{ours.parent}:{os.environ['PATH']}"
    os.environ["WINEPATH"] = "Z:" + str(cross / "tests/portable").replace("/", "\\")

    program = [*EMULATORS["windows"], str(cross / "tepui.exe")]
    use_program([str(linux / "tepui")], ours)
    use_program(program, theirs)
    faults = []
    for command, words in REFUSALS.items():
        ended = run(program + command.split(), theirs)
        if ended.returncode != 1 or words.encode() not in ended.stderr:
            faults.append(f"`{command}` is not refused with '{words}': {ended.stderr!r}")
    from_c = [*EMULATORS["windows"], str(cross / "tests/portable/library_from_c.exe"), "spirv/collatz.spv"]
    if b"27 takes 111 steps" not in output_of(from_c, theirs):
        faults.append("the example in C gives a wrong result")
    return faults


def contents_of(folder: Path) -> dict[Path, bytes]:
    """Without the times in statistics."""
    return {path.relative_to(folder): re.sub(rb'"compile_ms":[^,]*', b"", path.read_bytes())
            for path in folder.rglob("*") if path.is_file()}


def main(system: str, linux: Path, cross: Path) -> int:
    work = cross / "beside-linux"
    shutil.rmtree(work, ignore_errors=True)
    ours, theirs = work / "linux", work / system
    make_inputs(ours, linux)
    shutil.copytree(ours, theirs)
    inputs = len(contents_of(ours))

    faults = []
    if system == "windows":
        faults = faults_of_windows(linux, cross, ours, theirs)
    else:
        use_core([str(linux / "tests/core_alone")], ours)
        use_core([*EMULATORS[system], str(cross / "tests/portable/core_alone")], theirs)
    expected, got = contents_of(ours), contents_of(theirs)
    differing = [name for name in sorted(expected | got) if expected.get(name) != got.get(name)]
    faults += [f"{theirs / name} is not as on Linux" for name in differing]
    print("\n".join(faults) or f"All {len(expected) - inputs} outputs are the same bytes as on x86-64 Linux.")
    return int(bool(faults) or len(expected) == inputs)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve()))
