#!/usr/bin/env python3
"""Compares Tepui's CPU code with the Vulkan device on every execution case under a folder: run and compile time.

tests/cases/README.md has the format of a case. The Vulkan device gets the shader unoptimized and its shader cache is
off. It is lavapipe unless the machine has a GPU; then VK_DRIVER_FILES can choose lavapipe. Both sides use all cores.
"""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cases
import measure

DEVICES = (("--on", "cpu"), ("--on", "vulkan", "-O0"))
MEASURES = ("run_ms", "compile_ms")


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
                arguments = cases.arguments_of(case, path.parent, Path(scratch))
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
