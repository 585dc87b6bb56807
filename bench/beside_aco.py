#!/usr/bin/env python3
"""Compares Tepui's gfx1030 code with that of RADV's ACO, on the compute and fragment shaders (.spv) under a folder.

RADV compiles for a Navi 21 and runs nothing, so it needs no GPU. Tepui's time is the `compile_ms` of a fresh process,
and RADV's is that of creating a pipeline in a warm one. Ratios are Tepui's over ACO's, on the shaders that both compile.
"""
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import measure

NO_RADV_STATUS = 3  # of radv_statistics
TIMEOUT_SECONDS = 60
NO_RADV = """Install RADV and Mesa's stand-in for the GPU (`apt-get install mesa-vulkan-drivers mesa-drm-shim`), and give
--under 'env LD_PRELOAD=libamdgpu_noop_drm_shim.so'. An older Mesa takes --under 'env RADV_FORCE_FAMILY=navi21'."""


@dataclass(frozen=True)
class Code:
    instructions: int
    vgprs: int
    compile_ms: float
    loops: int


def count_loops(assembly: str) -> int:
    """The labels that a later branch goes back to."""
    labels, heads = set(), set()
    for label, destination in re.findall(r"^(\.L\d+):|^\ts_c?branch\w* (\.L\d+)", assembly, re.MULTILINE):
        labels.add(label)
        if destination and destination in labels:
            heads.add(destination)
    return len(heads)


def in_granules(vgprs: int, wave: int) -> int:
    granule = 16 if wave == 32 else 8
    return (vgprs + granule - 1) // granule * granule


def code_of_tepui(tepui: Path, shader: Path, wave: int, rounds: int, output: Path) -> Code | None:
    command = [str(tepui), "compile", str(shader), "-t", "gfx1030", "--wave", str(wave)]
    listing = subprocess.run([*command, "-S"], capture_output=True, text=True)
    if listing.returncode != 0:
        return None
    runs = [json.loads(subprocess.check_output([*command, "-o", output, "--stats", "-"])) for _ in range(rounds)]
    return Code(runs[0]["instructions"], in_granules(runs[0]["vgprs"], wave), min(run["compile_ms"] for run in runs),
                count_loops(listing.stdout))


def code_of_aco(program: list[str], shader: Path, wave: int, rounds: int) -> Code | None:
    settings = {"AMDGPU_GPU_ID": "navi21", "RADV_DEBUG": "nocache",
                "RADV_PERFTEST": "gpl,pswave32" if wave == 32 else "gpl"}
    try:
        result = subprocess.run([*program, shader, str(wave), str(rounds)], env={**os.environ, **settings},
                                capture_output=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return None
    if result.returncode == NO_RADV_STATUS:
        sys.exit(result.stderr.decode() + NO_RADV)
    if result.returncode != 0:
        return None
    figures = json.loads(result.stdout)
    if figures["wave_size"] != wave:
        return None
    return Code(figures["Instructions"], in_granules(figures["VGPRs"], wave), figures["compile_ms"], figures["loops"])


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--wave", type=int, choices=(32, 64), default=32)
    parser.add_argument("--program", type=Path, default=measure.ROOT / "build/bench/radv_statistics")
    parser.add_argument("--under", default="", metavar="COMMAND", help="put this before the program that loads RADV")
    parser.add_argument("--each", action="store_true", help="print a line for each file")
    options = parser.parse_args()
    if not options.program.exists():
        sys.exit(f"{options.program} was not found: run `cmake --build build --target radv_statistics`")
    program = [*shlex.split(options.under), str(options.program.absolute())]

    pairs: list[tuple[Code, Code]] = []
    with tempfile.TemporaryDirectory() as scratch:
        for shader in sorted(options.folder.rglob("*.spv")):
            ours = code_of_tepui(options.tepui, shader, options.wave, options.rounds, Path(scratch) / "out.hsaco")
            theirs = code_of_aco(program, shader, options.wave, options.rounds) if ours else None
            if not ours or not theirs:
                print(f"{shader.name}: {'RADV' if ours else 'Tepui'} does not compile it")
                continue
            pairs.append((ours, theirs))
            if options.each:
                print(f"{shader.name}: {ours.instructions} against {theirs.instructions} instructions, "
                      f"{ours.loops} against {theirs.loops} loops")
    if not pairs:
        sys.exit("nothing was measured")

    groups = [(ours, theirs) for ours, theirs in pairs if ours.loops == theirs.loops], pairs
    print(f"{'geometric mean':16}{'same loops':>12}{'all':>12}")
    print(f"{'shaders':16}" + "".join(f"{len(group):12}" for group in groups))
    for name in ("instructions", "vgprs", "compile_ms"):
        means = [measure.geometric_mean((getattr(ours, name), getattr(theirs, name)) for ours, theirs in group)
                 for group in groups]
        print(f"{name:16}" + "".join(f"{mean:12.3f}" for mean in means))


if __name__ == "__main__":
    main()
