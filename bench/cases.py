"""Execution cases as inputs of `tepui run`. tests/cases/README.md has their format."""
import json
import random
import struct
from pathlib import Path
from typing import Any

CODES = {"u8": "B", "i8": "b", "u16": "H", "i16": "h", "f16": "e", "u32": "I", "i32": "i", "f32": "f",
         "u64": "Q", "i64": "q", "f64": "d"}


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
