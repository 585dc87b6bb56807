#!/usr/bin/env python3
"""Times HLSL to optimized SPIR-V beside `glslang -D`: each whole process, in turns."""
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import measure

STAGES = {"vs": "vert", "hs": "tesc", "ds": "tese", "gs": "geom", "ps": "frag", "cs": "comp"}


def timed(command: measure.Command) -> tuple[float, float]:
    """Milliseconds of CPU time and of wall time."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"this fails: {' '.join(map(str, command))}")
    return (usage.ru_utime + usage.ru_stime) * 1000, wall * 1000


def main() -> None:
    parser = measure.parser(__doc__)
    parser.set_defaults(rounds=20)
    parser.add_argument("shaders", nargs="*", metavar="STAGE:ENTRY:FILE",
                        default=[f"ps:shade:{measure.ROOT}/examples/tint.hlsl"], help="such as cs:main:blur.hlsl")
    arguments = parser.parse_args()
    glslang = measure.find_tool("glslang") or sys.exit("glslang is not installed")

    print(f"{'shader':36}{'':6}{'Tepui ms':>10}{'glslang ms':>12}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "out.spv"
        for shader in arguments.shaders:
            stage, entry, path = shader.split(":", 2)
            ours = [arguments.tepui, "dxc", "-spirv", "-T", f"{stage}_6_2", "-E", entry, "-HV", "2018",
                    "-fspv-target-env=vulkan1.1", path, "-Fo", output]
            theirs = [glslang, "-D", "--target-env", "vulkan1.1", "-S", STAGES[stage], "-e", entry, path,
                      "-o", output]
            rounds = [(timed(ours), timed(theirs)) for _ in range(arguments.rounds)]
            for index, clock in enumerate(["CPU", "wall"]):
                tepui_ms, glslang_ms = (min(pair[side][index] for pair in rounds) for side in (0, 1))
                ratio = f"1/{glslang_ms / tepui_ms:.0f}"
                print(f"{Path(path).name:36}{clock:6}{tepui_ms:10.2f}{glslang_ms:12.1f}{ratio:>8}")


if __name__ == "__main__":
    main()
