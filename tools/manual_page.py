#!/usr/bin/env python3
"""Writes the manual page from the program's own help, so that the two cannot differ: manual_page.py PROGRAM FILE"""

import re
import subprocess
import sys
from pathlib import Path

ROW = re.compile(r"  (\S.*?) {2,}(\S.*)")
ESCAPES = str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", '"': r"\(dq"})


def escaped(text: str) -> str:
    return r"\&" + text.translate(ESCAPES)


def body(lines: list[str], literal: bool = False) -> list[str]:
    """Rows of two columns become a list, other indented lines stay as they are, and the rest is prose."""
    roff = []
    for line in lines:
        row = ROW.fullmatch(line)
        if not line:
            roff += [".PP"]
        elif row and not literal:
            roff += [".TP", f'.B "{escaped(row[1])}"', escaped(row[2])]
        elif line.startswith(" "):
            roff += [".EX", escaped(line), ".EE"]
        else:
            roff += [escaped(line)]
    return roff


def parts(help_text: str) -> dict[str, list[str]]:
    """The lines under each heading. Those before the first are under "Usage" and "Description"."""
    usage, rest = help_text.split("\n", 1)
    pieces = ["Description", *re.split(r"^([A-Z][\w ]*):\n", rest, flags=re.MULTILINE)]
    found = {"Usage": [usage.removeprefix("Usage: ")]}
    for heading, text in zip(pieces[::2], pieces[1::2]):
        found.setdefault(heading, []).extend(text.strip("\n").splitlines())
    return found


def manual(program: str) -> list[str]:
    def ask(*arguments: str) -> str:
        return subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout

    overview = parts(ask("--help"))
    commands = {row.split()[0]: parts(ask(row.split()[0], "--help")) for row in overview["Commands"]}
    roff = [f'.TH TEPUI 1 "" "{ask("--version").strip()}" "User Commands"', ".nh", ".ad l"]
    roff += [".SH NAME", r"tepui \- an optimizing shader compiler", ".SH SYNOPSIS"]
    for command in commands.values():
        roff += [f'.B "{escaped(command["Usage"][0])}"', ".br"]
    del overview["Usage"]
    for heading, lines in overview.items():
        roff += [f".SH {heading.upper()}", *body(lines, heading == "Examples")]
    for name, command in commands.items():
        roff += [f".SH TEPUI {name.upper()}", f'.B "{escaped(command.pop("Usage")[0])}"', ".PP"]
        roff += body(command.pop("Description"))
        for heading, lines in command.items():
            roff += [f".SS {heading}", *body(lines, heading == "Examples")]
    return [*roff, ".SH SEE ALSO", "The full manual is installed in", ".IR share/doc/tepui ."]


if __name__ == "__main__":
    Path(sys.argv[2]).write_text("\n".join(manual(sys.argv[1])) + "\n", encoding="utf-8")
