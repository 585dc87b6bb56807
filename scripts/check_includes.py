#!/usr/bin/env python3
"""Checks that includes point one way, as the table in docs/architecture.md has it, and that no target includes another."""
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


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
    if own == other == "src/targets" and source.parts[2] != included.parts[2]:
        return "it belongs to another target"
    if source.parts[:3] == ("src", "runtime", "emulator") and other in ("src/targets", "src/machine", "src/wave"):
        return "the emulator must share nothing with the code that it checks"
    if own == "src/regalloc" and other not in (own, "src/support", "include/tepui"):
        return "the colourer must know no IR"
    return None


def main() -> int:
    order = layers()
    faults = 0
    for source in sorted(path for top in ("src", "tools", "include") for path in (ROOT / top).rglob("*.[chi]*")):
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if not (match := re.match(r'#include "(.+/.+)"', line)):
                continue
            included = Path("include" if match[1].startswith("tepui/") else "src", match[1])
            if reason := fault(source.relative_to(ROOT), included, order):
                print(f"{source.relative_to(ROOT)}:{number}: error: may not include {match[1]}: {reason}")
                faults += 1
    return int(faults != 0)


if __name__ == "__main__":
    sys.exit(main())
