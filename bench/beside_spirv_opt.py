#!/usr/bin/env python3
"""Compares `tepui compile` with `spirv-opt -O` on every .spv file under a folder: output size, and CPU time.

Each file gets a process of its own on both sides, in turns. Sizes leave out names and debug information, and
instructions are those of functions. Ratios are Tepui's over spirv-opt's, on the files that both get through.
"""
import array
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import measure

HEADER_WORDS = 5
OP_EXT_INST_IMPORT, OP_EXT_INST, OP_FUNCTION = 11, 12, 54
# OpSourceContinued, OpSource, OpSourceExtension, OpName, OpMemberName, OpString, OpLine, OpNoLine, OpModuleProcessed
DEBUG_OPCODES = {2, 3, 4, 5, 6, 7, 8, 317, 330}


@dataclass(frozen=True)
class Figures:
    instructions: int
    bytes: int
    cpu_ms: float


def size_of(path: Path) -> tuple[int, int]:
    words = array.array("I", path.read_bytes())
    debug_sets: set[int] = set()
    instructions, kept_words, in_functions = 0, HEADER_WORDS, False
    at = HEADER_WORDS
    while at < len(words):
        opcode, length = words[at] & 0xFFFF, max(words[at] >> 16, 1)
        if opcode == OP_EXT_INST_IMPORT and b"DebugInfo" in words[at + 2:at + length].tobytes():
            debug_sets.add(words[at + 1])
        in_functions |= opcode == OP_FUNCTION
        if opcode not in DEBUG_OPCODES and not (opcode == OP_EXT_INST and words[at + 3] in debug_sets):
            instructions += in_functions
            kept_words += length
        at += length
    return instructions, 4 * kept_words


def figures_of(command: measure.Command, output: Path, rounds: int) -> Figures | None:
    times = []
    for _ in range(rounds):
        time = measure.cpu_ms([*command, "-o", output])
        if time is None:
            return None
        times.append(time)
    return Figures(*size_of(output), min(times))


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--spirv-opt", default=measure.find_tool("spirv-opt"))
    parser.add_argument("--each", action="store_true", help="print a line for each file")
    options = parser.parse_args()
    if not options.spirv_opt:
        sys.exit("spirv-opt was not found: run scripts/build, or give --spirv-opt")

    pairs: list[tuple[Figures, Figures]] = []
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "out.spv"
        for shader in sorted(options.folder.resolve().rglob("*.spv")):
            ours = figures_of([options.tepui, "compile", shader], output, options.rounds)
            theirs = figures_of([options.spirv_opt, "-O", "--skip-validation", shader], output, options.rounds)
            if not ours or not theirs:
                print(f"{shader.name}: {'spirv-opt' if ours else 'Tepui'} failed")
                continue
            pairs.append((ours, theirs))
            if options.each:
                print(f"{shader.name}: {ours.instructions} against {theirs.instructions} instructions, "
                      f"{ours.cpu_ms:.2f} against {theirs.cpu_ms:.2f} ms")
    if not pairs:
        sys.exit("nothing was measured")

    print(f"{f'{len(pairs)} files':14}{'Tepui':>12}{'spirv-opt':>12}{'of totals':>12}{'geomean':>12}")
    for name in ("instructions", "bytes", "cpu_ms"):
        values = [(getattr(ours, name), getattr(theirs, name)) for ours, theirs in pairs]
        our_total, their_total = map(sum, zip(*values))
        print(f"{name:14}{our_total:12.0f}{their_total:12.0f}{our_total / their_total:12.3f}"
              f"{measure.geometric_mean(values):12.3f}")


if __name__ == "__main__":
    main()
