"""What the comparison scripts share."""
import argparse
import math
import os
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

Command = Sequence[str | Path]


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--tepui", type=lambda text: Path(text).absolute(), default=ROOT / "build/tepui")
    result.add_argument("--rounds", type=int, default=3, help="each figure is the best of so many runs (default 3)")
    return result


def find_tool(name: str) -> str | None:
    """Prefers the pinned one."""
    return shutil.which(name, path=os.pathsep.join([str(ROOT / ".deps/bin"), *os.get_exec_path()]))


def cpu_ms(command: Command) -> float | None:
    """The user and system time of the whole process, or None if it fails."""
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    return (usage.ru_utime + usage.ru_stime) * 1000 if process.returncode == 0 else None


def geometric_mean(pairs: Iterable[tuple[float, float]]) -> float:
    logarithms = [math.log(ours / theirs) for ours, theirs in pairs if ours > 0 and theirs > 0]
    return math.exp(sum(logarithms) / len(logarithms)) if logarithms else math.nan
