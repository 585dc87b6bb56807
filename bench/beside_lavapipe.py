#!/usr/bin/env python3
"""Compares Tepui's CPU code with the Vulkan device on every execution case under a folder: run and compile time.

tests/cases/README.md has the format of a case. The Vulkan device gets the shader unoptimized and its shader cache is
off. It is lavapipe unless the machine has a GPU; then VK_DRIVER_FILES can choose lavapipe. Both sides use all cores.
"""
import json
import os
import random
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import measure

CODES = {"u8": "B", "i8": "b", "u16": "H", "i16": "h", "f16": "e", "u32": "I", "i32": "i", "f32": "f",
         "u64": "Q", "i64": "q", "f64": "d"}
DEVICES = (("--on", "cpu"), ("--on", "vulkan", "-O0"))
MEASURES = ("run_ms", "compile_ms")


def encode(data: Any) -> bytes:
    if isinstance(data, list):
        return b"".join(encode(part) for part in data)
    code = CODES[data["type"]]
    size = struct.calcsize(code)
    if "zeros" in data:
        return bytes(size * data["zeros"])
    request = data.get("random")
    source = random.Random(request["seed"] if request else 0)
    if code in "efd":
        floats = ([source.uniform(request.get("min", 0), request.get("max", 1)) for _ in range(request["count"])]
                  if request else [float(value) for value in data["values"]])
        return struct.pack(f"<{len(floats)}{code}", *floats)
    modulus = 1 << 8 * size
    if request:
        lowest = -modulus // 2 if code.islower() else 0
        low, high = request.get("min", lowest), request.get("max", lowest + modulus - 1)
        integers = [low + source.getrandbits(64) % (high - low + 1) for _ in range(request["count"])]
    else:
        integers = [int(str(value), 0) for value in data["values"]]
    return b"".join((value % modulus).to_bytes(size, "little") for value in integers)


def arguments_of(case: dict[str, Any], home: Path, scratch: Path) -> list[str]:
    arguments = [str(home / case["shader"]), "--groups", ",".join(map(str, case.get("groups", [1])))]
    inputs = {**case.get("bind", {}), **({"push": case["push"]} if "push" in case else {})}
    for index, (name, data) in enumerate(inputs.items()):
        path = scratch / f"{index}.bin"
        path.write_bytes(encode(data))
        arguments += ["--bind", f"{name}={path}"]
    for name, value in case.get("spec", {}).items():
        arguments += ["--spec", f"{name}={json.dumps(value)}"]
    return arguments


def best_times(command: measure.Command, rounds: int) -> list[dict[str, float]]:
    """For each device."""
    best = [dict.fromkeys(MEASURES, float("inf")) for _ in DEVICES]
    for _ in range(rounds):
        for times, device in zip(best, DEVICES):
            printed = subprocess.check_output([*command, *device, "--repeat", "5", "--stats", "-"],
                                              env={**os.environ, "MESA_SHADER_CACHE_DISABLE": "true"})
            for name in MEASURES:
                times[name] = min(times[name], json.loads(printed)[name])
    return best


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=measure.ROOT / "tests/cases/kernels")
    options = parser.parse_args()

    print(f"{'ms':20}" + "".join(f"{title:>10}{'Vulkan':>10}{'ratio':>8}" for title in ("run", "compile")))
    results = []
    for path in sorted(options.folder.resolve().rglob("*.json")):
        loaded = json.loads(path.read_text())
        for case in loaded if isinstance(loaded, list) else [loaded]:
            with tempfile.TemporaryDirectory() as scratch:
                arguments = arguments_of(case, path.parent, Path(scratch))
                ours, theirs = best_times([options.tepui, "run", *arguments], options.rounds)
            results.append((ours, theirs))
            print(f"{case.get('name', path.stem):20}" +
                  "".join(f"{ours[name]:10.2f}{theirs[name]:10.2f}{ours[name] / theirs[name]:8.3f}" for name in MEASURES))
    if not results:
        sys.exit("nothing was measured")
    print(f"{'geometric mean':20}" + "".join(
        f"{measure.geometric_mean((ours[name], theirs[name]) for ours, theirs in results):28.3f}" for name in MEASURES))


if __name__ == "__main__":
    main()
