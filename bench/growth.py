#!/usr/bin/env python3
"""Measures how a compile's CPU time and peak memory grow when a generated shader gets ten times as large.

Linear growth is 10 and quadratic growth 100. Each shader is turned into SPIR-V first, and the cost of compiling an empty
one is taken off.
"""
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import measure

TARGETS = ("spirv", "x86-64", "gfx1030", "tgsi")
GNU_TIME = Path("/usr/bin/time")
FRAME = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data {{ uint data[]; }};
{functions}
void main() {{
  uint id = gl_GlobalInvocationID.x, a = data[id], b = a >> 7;
{body}
  data[id] = a ^ b;
}}
"""


def shader(body: list[str], functions: list[str] | None = None) -> str:
    return FRAME.format(body="\n".join(body), functions="\n".join(functions or []))


def arithmetic(n: int) -> str:
    return shader([f"a = (a ^ b >> {1 + i % 13}) * {2 * i + 5}u; b += a | {i}u;" for i in range(n)])


def branches(n: int) -> str:
    return shader([f"if (a % 64u > {i % 61}u) data[b] = a; else a ^= data[id + {i}u]; b += a;" for i in range(n)])


def chain(n: int) -> str:
    return shader([*(f"if (a == {i}u) {{ data[b + {i}u] = a; b = data[b]; }} else" for i in range(n)), "b = ~b;"])


def loops(n: int) -> str:
    return shader([f"for (uint j = a % 4u; j < 5u; ++j) b = data[b + j] ^ {i}u; a += b;" for i in range(n)])


def calls(n: int) -> str:
    functions = [f"uint step{i}(uint x) {{ return x > {i}u ? step{i - 1}(x ^ data[x]) * {i}u : x; }}"
                 for i in range(1, n)]
    return shader([f"a = step{n - 1}(a);"], ["uint step0(uint x) { return x + 1u; }", *functions])


def live_values(n: int) -> str:
    return shader([*(f"uint kept{i} = a = a * a + {i}u;" for i in range(n)),
                   *(f"b = b * 3u ^ kept{i};" for i in reversed(range(n)))])


def arrays(n: int) -> str:
    return shader([f"{{ uint t[3] = uint[](a, b, {i}u); t[a % 3u] = id; a += t[b % 3u]; }}" for i in range(n)])


# With the size of the smaller shader, which has some 10,000 instructions unless the limit on nesting forbids that.
SHAPES: tuple[tuple[Callable[[int], str], int], ...] = (
    (arithmetic, 1000), (branches, 500), (chain, 100), (loops, 400), (calls, 100), (live_values, 1000), (arrays, 500))


@dataclass(frozen=True)
class Cost:
    cpu_ms: float
    megabytes: float


def to_spirv(tepui: Path, source: str, output: Path) -> Path:
    text = output.with_suffix(".comp")
    text.write_text(source)
    subprocess.check_call([tepui, "compile", text, "-O0", "-o", output])
    return output


def cost_of(tepui: Path, module: Path, target: str, rounds: int) -> Cost:
    command = [str(tepui), "compile", str(module), "-t", target, "-o", str(module.with_suffix(".out"))]
    # A child of this process would count Python's memory in its peak.
    measured = subprocess.run([GNU_TIME, "-f", "%M", *command], stderr=subprocess.PIPE, text=True)
    if measured.returncode != 0:
        sys.exit(measured.stderr)
    return Cost(min(measure.cpu_ms(command) or 0 for _ in range(rounds)), int(measured.stderr.split()[-1]) / 1024)


def growth(empty: float, small: float, large: float) -> float:
    """A cost under one millisecond or one megabyte is mostly noise, and counts as that much."""
    return max(large - empty, 1) / max(small - empty, 1)


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("--target", action="append", choices=TARGETS, help="may be repeated; by default all")
    options = parser.parse_args()
    if not GNU_TIME.exists():
        sys.exit(f"{GNU_TIME} was not found: install GNU time (`apt-get install time`)")

    print(f"{'':24}{'ms':>10}{'growth':>8}{'MB':>10}{'growth':>8}")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        empty = to_spirv(options.tepui, shader([]), scratch / "empty.spv")
        for shape, size in SHAPES:
            modules = [empty, *(to_spirv(options.tepui, shape(n), scratch / f"{n}.spv") for n in (size, 10 * size))]
            for target in options.target or TARGETS:
                costs = [cost_of(options.tepui, module, target, options.rounds) for module in modules]
                times, sizes = [cost.cpu_ms for cost in costs], [cost.megabytes for cost in costs]
                print(f"{shape.__name__:14}{target:10}{times[-1]:10.1f}{growth(*times):8.1f}"
                      f"{sizes[-1]:10.1f}{growth(*sizes):8.1f}", flush=True)


if __name__ == "__main__":
    main()
