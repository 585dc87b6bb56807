#!/usr/bin/env python3
"""Draws fragment shaders on the CPU and on the Vulkan device, and compares the pictures and the times.

Uniforms get seeded values, and every texture one test picture. A pixel agrees if each channel, clamped to [0, 1], is
within 4/255; a shader agrees if 99% of its pixels do. The Vulkan device gets the shader unoptimized. --against puts
the gfx1030 emulator in its place.
"""
import array
import json
import math
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import measure

TOLERANCE = 4 / 255
AGREEING_SHARE = 0.99
TEXTURE_SIDE = 64
MEMBER = re.compile(r"^ +\d+ +([a-z]+)(\d?) (\w+)(?:\[(\d+)\])?$", re.MULTILINE)
DEVICES = {"cpu": ("--on", "cpu"), "vulkan": ("--on", "vulkan", "-O0"), "wave32": ("--on", "gfx1030"),
           "wave64": ("--on", "gfx1030", "--wave", "64")}


def texture(seed: int) -> bytes:
    def channel(x: int, y: int, index: int) -> int:
        return 255 if index == 3 else int(127.5 + 127 * math.sin(x * (index + seed + 1) / 9) * math.cos(y / (3 + seed)))

    return bytes(channel(x, y, index) for y in range(TEXTURE_SIDE) for x in range(TEXTURE_SIDE) for index in range(4))


def member_values(kind: str, name: str, count: int, size: str) -> list[str]:
    chance = random.Random(name)
    if "resolution" in name.lower():
        return [*size.split("x"), "1"][:count]
    if "count" in name.lower() or kind[0] in "iu":
        return ["3"] * count
    return [f"{chance.uniform(0.2, 0.9):.3f}" for _ in range(count)]


def inputs(tepui: Path, shader: Path, size: str, folder: Path) -> list[str]:
    interface = subprocess.run([tepui, "show", "interface", shader], capture_output=True, text=True, check=True).stdout
    options = []
    for seed, name in enumerate(re.findall(r"^sampler2D '(\w+)'", interface, re.MULTILINE)):
        (folder / f"{seed}.bin").write_bytes(texture(seed))
        options += ["--image", f"{name}=rgba8,{TEXTURE_SIDE}x{TEXTURE_SIDE}", "--bind", f"{name}={folder}/{seed}.bin"]
    for kind, length, name, elements in MEMBER.findall(interface):
        count = int(length or 1) * int(elements or 1)
        options += ["--set", f"{name}={','.join(member_values(kind, name, count, size))}"]
    return options


def channels(path: Path) -> list[float]:
    contents = path.read_bytes()
    values = array.array("f", contents[contents.index(b"\n") + 1:])
    return [min(value, 1.0) if value > 0 else 0.0 for value in values]


def main() -> int:
    parser = measure.parser(__doc__)
    parser.add_argument("shaders", type=Path, nargs="+")
    parser.add_argument("--size", default="256x144")
    parser.add_argument("--against", choices=list(DEVICES)[1:], default="vulkan")
    parser.add_argument("--keep", type=Path, help="leave the pictures in this folder, as .npy")
    arguments = parser.parse_args()

    rounds = max(arguments.rounds, 2)  # Lavapipe compiles during its first draw.
    agreeing = 0
    times: list[tuple[float, float]] = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        for shader in arguments.shaders:
            options = inputs(arguments.tepui, shader, arguments.size, folder)
            pictures, statistics = [], []
            for name in ("cpu", arguments.against):
                picture = folder / f"{shader.name}.{name}.npy"
                subprocess.run([arguments.tepui, "run", shader, *DEVICES[name], *options, "--size", arguments.size,
                                "-o", picture, "--repeat", str(rounds), "--stats", folder / "stats.json"],
                               check=True)
                pictures.append(channels(picture))
                statistics.append(json.loads((folder / "stats.json").read_text()))
            differing = {i // 4 for i, (ours, theirs) in enumerate(zip(*pictures)) if abs(ours - theirs) > TOLERANCE}
            share = 1 - len(differing) / (len(pictures[0]) / 4)
            agreeing += share >= AGREEING_SHARE
            times.append((statistics[0]["run_ms"], statistics[1]["run_ms"]))
            print(f"{shader.name:56} {share:8.2%} {times[-1][0]:8.2f} ms against {times[-1][1]:8.2f}")
    print(f"{agreeing} of {len(arguments.shaders)} agree; run time {measure.geometric_mean(times):.2f}x")
    return 0 if agreeing == len(arguments.shaders) else 1


if __name__ == "__main__":
    sys.exit(main())
