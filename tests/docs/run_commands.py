#!/usr/bin/env python3
"""Runs the manual's commands as a reader would: run_commands.py PROGRAM CHECKOUT

A command is an indented line that begins with `tepui` or `build/tepui`, in the README, in docs/ or among the examples
of --help, or with `cc`. A synopsis, which has a word in capitals as an operand, is left out. One
that begins with `$ ` must also print the indented lines below it. The commands of a page run in order, in a folder
that holds examples/, the examples themselves, and the data files that a reader is taken to have.
"""

import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

COMMAND = re.compile(r" +(\$ )?((?:build/)?tepui [a-z-].*|cc .*)")
SYNOPSIS = re.compile(r"tepui \w+ (\[|[A-Z]{3,}\b)")
READERS_FILES = """
    mkdir shaders && cp examples/*.comp examples/lighting.frag shaders
    cp saxpy.comp old.comp
    tepui compile collatz.comp -O0 -o shader.spv
    tepui compile collatz.comp -t gfx1030 --stats old.jsonl && cp old.jsonl new.jsonl
    tepui run lighting.frag --size 640x480 --set position=0,0,1 --set tint=1,1,1 -o in.png
    tepui run square.comp --zeros values=16384 --save values=x.npy
"""


@dataclass
class Command:
    line: int
    text: str
    output: list[str] | None


def commands_in(page: str) -> list[Command]:
    commands: list[Command] = []
    shown: list[str] | None = None
    continued = False
    for number, line in enumerate(page.splitlines(), 1):
        match = COMMAND.fullmatch(line)
        if continued:
            commands[-1].text += "\n" + line
        elif match and not SYNOPSIS.search(line):
            shown = [] if match[1] else None
            commands.append(Command(number, match[2], shown))
        elif shown is not None and (line.startswith(" ") or not line):
            shown.append(line)
        else:
            shown = None
        continued = (continued or match is not None) and line.endswith("\\")
    return commands


def shell(text: str, folder: Path) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "PATH": f"{folder}/build:{os.environ['PATH']}"}
    return subprocess.run(["bash", "-eo", "pipefail", "-c", text], cwd=folder, env=environment, capture_output=True,
                          stdin=subprocess.DEVNULL, text=True, errors="replace", check=False)


def prepare(folder: Path, program: Path, checkout: Path) -> None:
    shutil.copytree(checkout / "examples", folder)
    shutil.copytree(checkout / "examples", folder / "examples")
    (folder / "build").mkdir()
    (folder / "build/tepui").symlink_to(program)
    (folder / "in.bin").write_bytes(struct.pack("<256f", *range(256)))
    made = shell(READERS_FILES, folder)
    if made.returncode != 0:
        sys.exit(made.stderr)


def fault_of(command: Command, folder: Path) -> str | None:
    ended = shell(command.text, folder)
    if ended.returncode != 0:
        return f"exit status {ended.returncode}\n{ended.stderr}"
    printed = iter(line.split() for line in (ended.stdout + ended.stderr).splitlines())
    for line in command.output or []:  # In order. A page may leave lines out, and mark that with dots.
        if line.strip() not in ("", "...") and line.split() not in printed:
            return f"it does not print: {line.strip()}\n{ended.stdout}"
    return None


def help_examples(program: Path) -> dict[str, str]:
    def ask(*words: str) -> str:
        return subprocess.run([str(program), *words, "--help"], check=True, capture_output=True, text=True).stdout

    names = re.findall(r"^  (\w+)", ask().split("Commands:\n")[1].split("\n\n")[0], re.MULTILINE)
    return {" ".join(["tepui", *words, "--help"]): ask(*words) for words in [[], *([name] for name in names)]}


def main() -> int:
    program, checkout = (Path(argument).resolve() for argument in sys.argv[1:])
    paths = [checkout / "README.md", *sorted(checkout.glob("docs/*.md"))]
    pages = {str(path.relative_to(checkout)): path.read_text(encoding="utf-8") for path in paths}
    count = faults = 0
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch, "start"), program, checkout)
        for index, (name, page) in enumerate((pages | help_examples(program)).items()):
            folder = Path(scratch, str(index))
            shutil.copytree(Path(scratch, "start"), folder, symlinks=True)
            for command in commands_in(page):
                count += 1
                if fault := fault_of(command, folder):
                    faults += 1
                    print(f"{name}:{command.line}: {command.text}\n{fault}")
    print(f"{count - faults} of {count} commands work")
    return 1 if faults or not count else 0


if __name__ == "__main__":
    sys.exit(main())
