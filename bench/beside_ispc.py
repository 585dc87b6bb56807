#!/usr/bin/env python3
"""Compares Tepui's CPU code with ISPC's on the kernels of tests/cases/kernels: run time, and that the results agree.

The ports are in bench/ispc. Each is built for AVX2 with 8 and with 16 lanes, and the faster counts. Both sides use as
many threads, in turns. ISPC checks no bounds, and Tepui does.
"""
import ctypes
import json
import mmap
import os
import re
import shlex
import struct
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cases
import measure

KERNELS, PORTS = measure.ROOT / "tests/cases/kernels", measure.ROOT / "bench/ispc"
TARGETS = ("avx2-i32x8", "avx2-i32x16")
FLAGS = ("-O2", "--pic", "--addressing=32", "--wrap-signed-int", "--wno-perf")
REPEATS, BATCHES_PER_THREAD = 5, 16


class Dispatch(ctypes.Structure):
    """As in kernel.isph."""
    _fields_ = [("buffers", ctypes.c_void_p * 8), ("push", ctypes.c_void_p), ("groups", ctypes.c_int * 3),
                ("batch_size", ctypes.c_int)]


class Memory:
    """A buffer in huge pages, as Tepui's are, with room for a vector that reads past its end."""

    def __init__(self, contents: bytes) -> None:
        self.contents = contents
        self.pages = mmap.mmap(-1, len(contents) + mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
        self.pages.madvise(mmap.MADV_HUGEPAGE)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.pages))
        self.reset()

    def reset(self) -> None:
        self.pages[:len(self.contents)] = self.contents


def build(ispc: list[str], port: Path, target: str, scratch: Path) -> ctypes.CDLL:
    flags = [*FLAGS, *" ".join(re.findall(r"^// ispc:(.*)", port.read_text(), re.MULTILINE)).split()]
    if "AuthenticAMD" in Path("/proc/cpuinfo").read_text():
        flags.append("--opt=disable-gathers")  # They are slower there than a load for each lane.
    library = scratch / f"{port.stem}-{target}.so"
    subprocess.check_call([*ispc, *flags, f"--target={target}", port, "-o", scratch / "port.o"])
    subprocess.check_call(["cc", "-shared", scratch / "port.o", "-o", library])
    return ctypes.CDLL(str(library))


def run_port(port: ctypes.CDLL, dispatch: Dispatch, buffers: dict[str, Memory], threads: int) -> float:
    """The least milliseconds of some runs. The buffers keep the results."""
    times = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(REPEATS):
            for buffer in buffers.values():
                buffer.reset()
            arguments = ctypes.byref(dispatch), ctypes.byref(ctypes.c_int(0))
            start = time.perf_counter()
            helpers = [pool.submit(port.take_workgroups, *arguments) for _ in range(threads - 1)]
            port.take_workgroups(*arguments)
            for helper in helpers:
                helper.result()
            times.append(1000 * (time.perf_counter() - start))
    return min(times)


def agree(ours: bytes, theirs: bytes, expectation: dict[str, Any]) -> bool:
    """Each side may be off by the case's tolerance."""
    layout = "<" + cases.CODES[expectation["type"]]
    absolute, relative = 2 * expectation.get("abs", 0), 2 * expectation.get("rel", 0)
    pairs = zip(struct.iter_unpack(layout, ours), struct.iter_unpack(layout, theirs))
    return ours == theirs or all(a == b or abs(a - b) <= absolute + relative * abs(b) for (a,), (b,) in pairs)


def race(name: str, tepui: Path, ispc: list[str], threads: int, rounds: int, scratch: Path) -> tuple[float, float]:
    """Tepui's milliseconds and ISPC's."""
    case = json.loads((KERNELS / f"{name}.json").read_text())
    command = [str(tepui), "run", *cases.arguments_of(case, KERNELS, scratch), "--on", "cpu", "-j", str(threads),
               "--repeat", str(REPEATS), "--stats", "-"]
    for binding in case["expect"]:
        command += ["--save", f"{binding}={scratch / f'saved{binding}.bin'}"]

    buffers = {binding: Memory(cases.encode(data)) for binding, data in case["bind"].items()}
    push = Memory(cases.encode(case.get("push", [])))
    x, y, z = case["groups"]
    dispatch = Dispatch(push=push.address, groups=(x, y, z),
                        batch_size=max(1, x * y * z // (threads * BATCHES_PER_THREAD)))
    for binding, buffer in buffers.items():
        dispatch.buffers[int(binding)] = buffer.address
    ports = [build(ispc, PORTS / f"{name}.ispc", target, scratch) for target in TARGETS]

    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(json.loads(subprocess.check_output(command))["run_ms"])
        theirs += [run_port(port, dispatch, buffers, threads) for port in ports]
    for binding, expectation in case["expect"].items():
        saved = (scratch / f"saved{binding}.bin").read_bytes()
        if not agree(saved, buffers[binding].pages[:len(saved)], expectation):
            sys.exit(f"{name}: Tepui and ISPC disagree on binding {binding}")
    return min(ours), min(theirs)


def main() -> None:
    ported = sorted(port.stem for port in PORTS.glob("*.ispc"))
    parser = measure.parser(__doc__)
    parser.add_argument("kernels", nargs="*", metavar="KERNEL", help=f"by default all: {', '.join(ported)}")
    parser.add_argument("--ispc", default=measure.find_tool("ispc"), help="the command that runs ISPC")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if not options.ispc:
        sys.exit("ispc was not found: install ISPC 1.21 or later (`apt-get install ispc` on Debian 13), or give --ispc")
    if unknown := set(options.kernels) - set(ported):
        sys.exit(f"there is no port of {', '.join(sorted(unknown))}")

    print(f"{'ms':20}{'Tepui':>10}{'ISPC':>10}{'ratio':>8}")
    pairs = []
    for name in options.kernels or ported:
        with tempfile.TemporaryDirectory() as scratch:
            ours, theirs = race(name, options.tepui, shlex.split(options.ispc), options.threads, options.rounds,
                                Path(scratch))
        pairs.append((ours, theirs))
        print(f"{name:20}{ours:10.2f}{theirs:10.2f}{ours / theirs:8.2f}", flush=True)
    print(f"{'geometric mean':40}{measure.geometric_mean(pairs):8.2f}")
    print(f"{'worst':40}{max(ours / theirs for ours, theirs in pairs):8.2f}")


if __name__ == "__main__":
    main()
