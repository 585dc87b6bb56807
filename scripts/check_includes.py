#!/usr/bin/env python3
"""Checks that includes point one way, as the table in docs/architecture.md has it, that no target includes another, and
that the system's headers stay behind src/support/system."""
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CORE = ("src/ir", "src/analyses", "src/reader", "src/passes", "src/legalize", "src/writer")
# The headers of libraries, and of standard C, end in .h as the system's do.
PORTABLE_HEADER = re.compile(r"(fmt|spirv|vulkan|xbyak|tepui)/.*|png\.h|[xe]mmintrin\.h|std(int|def|bool)\.h")
NEAR_THE_SYSTEM = ("src/support/system/posix", "src/support/system/windows", "src/driver", "src/frontend/module")


def layers() -> list[str]:
    """The folders of that table, from the top down."""
    return re.findall(r"^\| `((?:src|tools|include)/\w+)` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)


def fault(source: Path, included: Path, order: list[str]) -> str | None:
    own, other = ("/".join(path.parts[:2]) for path in (source, included))
    for layer in own, other:
        if layer not in order:
            return f"{layer} is not in the table"
    if order.index(other) < order.index(own):
        return f"{own} lies below {other}"
    is_in_a_target = other == "src/targets" and len(included.parts) > 3
    if own == other and is_in_a_target and source.parts[2] not in (included.parts[2], "table.cpp"):
        return "it belongs to another target"
    if source.parts[:3] == ("src", "runtime", "emulator") and other in ("src/targets", "src/machine", "src/wave"):
        return "the emulator must share nothing with the code that it checks"
    if other == "src/cpu" and source.parts[1:3] in (("runtime", "emulator"), ("targets", "rdna"), ("targets", "tgsi")):
        return "only a CPU's target and runtime need it"
    if own in CORE and included.parts[:3] == ("src", "support", "system"):
        return "the core needs no operating system"
    if own in CORE and other == "src/frontend":
        return "the core loads no module"
    if own == "src/regalloc" and other not in (own, "src/support", "include/tepui"):
        return "the colourer must know no IR"
    return None


def main() -> int:
    order = layers()
    faults = 0
    for source in sorted(path for top in ("src", "tools", "include") for path in (ROOT / top).rglob("*.[chi]*")):
        name = source.relative_to(ROOT).as_posix()
        for number, line in enumerate(source.read_text().splitlines(), 1):
            system = re.match(r"#include <(.+\.h)>", line)
            if system and not PORTABLE_HEADER.fullmatch(system[1]) and not name.startswith(NEAR_THE_SYSTEM):
                print(f"{name}:{number}: error: may not include {system[1]}: go through src/support/system")
                faults += 1
            if not (match := re.match(r'#include "(.+/.+)"', line)):
                continue
            included = Path("include" if match[1].startswith("tepui/") else "src", match[1])
            if reason := fault(source.relative_to(ROOT), included, order):
                print(f"{name}:{number}: error: may not include {match[1]}: {reason}")
                faults += 1
    return int(faults != 0)


if __name__ == "__main__":
    sys.exit(main())
