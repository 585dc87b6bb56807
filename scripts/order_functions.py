#!/usr/bin/env python3
"""Writes cmake/function_order.txt: the functions of the start, a compile and a run, in the order that the program wants.

A fresh process pays a page fault for each 64 KB of code that it touches. Left in the order of their sources, the
functions of one compile lie in three times as many of those as they would fill.

It needs valgrind, nm and a Release build by GCC. The list only affects speed, and new functions of a listed class are
covered by it, so it seldom needs to be made again:

    scripts/order_functions.py build/tepui examples/*.frag tests/cases/kernels/*.comp
"""
import argparse
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OUTPUT = ROOT / "cmake/function_order.txt"
TARGETS = ("spirv", "gfx1030", "x86-64")
# The groups of functions, by the targets that run them, in an order that keeps each target's groups close together.
# First come those that only the program's start and its command line run, and last those that only `tepui run` adds.
START, RUN = "start", "run"
GROUPS = ({START}, {"spirv"}, {"spirv", "gfx1030"}, {"spirv", "x86-64"}, set(TARGETS), {"gfx1030", "x86-64"}, {"gfx1030"},
          {"x86-64"}, {RUN})
UNUSED = len(GROUPS)
COMPILING = ("_ZN5tepui5input4read", "_ZN5tepui5input7compile")
SAXPY_INPUTS = ("--groups", "4", "--set", "a=2", "--zeros", "x=1024", "--zeros", "y=1024", "--stats", "-")
# A prefix stands for all the functions that have it, if those of other groups are no more than this share of them.
STRAY_SHARE = 0.1


@dataclass(frozen=True)
class Function:
    name: str
    address: int
    size: int
    group: int


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def functions_run(command: list[str | Path], folder: Path, within: tuple[str, ...] = ()) -> set[str]:
    """Those of the whole process, or those within calls of functions whose names begin so."""
    profile = folder / "profile"
    # A shader that the target refuses does no harm.
    subprocess.run(["valgrind", "--tool=callgrind", "--demangle=no", "--compress-strings=no", f"--callgrind-out-file={profile}",
                    *(f"--toggle-collect={prefix}*" for prefix in within), *command], capture_output=True)
    # The first line of costs of a function is its own.
    return set(re.findall(r"^fn=([\w.]+).*\n\S+ [1-9]", profile.read_text(), re.MULTILINE))


def functions_of(tepui: Path, run_by: dict[str, set[str]]) -> list[Function]:
    symbols = re.findall(r"^(\w+) (\w+) [tTW] (_Z\S+)$", output_of("nm", "--print-size", tepui), re.MULTILINE)
    # Constructors and destructors have several names, and the profile has only one of those.
    users: dict[str, set[str]] = {}
    for address, _, name in symbols:
        users.setdefault(address, set()).update(target for target in TARGETS if name in run_by[target])
    for command in (START, RUN):
        for address, _, name in symbols:
            if not users[address] and name in run_by[command]:
                users[address] = {command}
    # The part of a function that GCC takes to be cold has a section of its own.
    return [Function(re.sub(r"(.*)\.cold$", r"unlikely.\1", name), int(address, 16), int(size, 16),
                     GROUPS.index(users[address]) if users[address] else UNUSED) for address, size, name in symbols]


def next_part(name: str, start: int) -> str:
    """The mangled name from `start` to the end of its next identifier, or to its own end."""
    length = re.compile(r"(?<![\dS])[1-9]\d*(?=[A-Za-z_])").search(name, start)
    return name[start:length.end() + int(length[0])] if length else name[start:]


def prefixes(functions: list[Function], prefix: str = "") -> Iterator[tuple[int, int, str]]:
    """The shortest prefixes that sort the functions into their groups, each with its group and its first address."""
    sizes: Counter[int] = Counter()
    for function in functions:
        sizes[function.group] += function.size
    group, size = sizes.most_common(1)[0]
    if len(sizes) == 1 or (group != UNUSED and size >= (1 - STRAY_SHARE) * sizes.total()):
        if group != UNUSED:
            yield group, min(function.address for function in functions), prefix
        return
    by_part: dict[str, list[Function]] = {}
    for function in functions:
        by_part.setdefault(next_part(function.name, len(prefix)), []).append(function)
    for part, some in by_part.items():
        if part:
            yield from prefixes(some, prefix + part)
        elif (first := min(some, key=lambda function: function.group)).group != UNUSED:
            yield first.group, first.address, prefix


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tepui", type=Path)
    parser.add_argument("shaders", type=Path, nargs="+", help="typical compute and fragment shaders")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        output_of(arguments.tepui, "compile", "-O0", *arguments.shaders, "--out-dir", folder / "in")
        modules = sorted((folder / "in").iterdir())
        run_by = {target: functions_run([arguments.tepui, "compile", "-j1", *modules, "-t", target, "--out-dir", folder / target],
                                        folder, COMPILING) for target in TARGETS}
        run_by[START] = functions_run([arguments.tepui, "compile", modules[0], "-t", "spirv", "-o", folder / "one.spv"], folder)
        saxpy = folder / "saxpy.spv"
        output_of(arguments.tepui, "compile", "-O0", ROOT / "examples/saxpy.comp", "-o", saxpy)
        run_by[RUN] = functions_run([arguments.tepui, "run", saxpy, *SAXPY_INPUTS], folder)
    lines = [prefix for _, _, prefix in sorted(prefixes(functions_of(arguments.tepui, run_by)))]
    OUTPUT.write_text("# Made by scripts/order_functions.py. Each line is how some mangled names begin.\n" + "\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
