"""Exceptions and warnings, and the places in a shader that they name."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

_DIAGNOSTIC = re.compile(r"(?:(?P<file>.*?)(?::(?P<line>\d+))?(?::(?P<column>\d+))?: )?"
                         r"(?P<severity>error|warning|note): (?P<message>.*)")


@dataclass(frozen=True)
class Diagnostic:
    """One message of the compiler. Lines and columns count from 1, and are None where it gives none."""

    file: str | None
    line: int | None
    column: int | None
    severity: str
    """`error`, `warning` or `note`."""
    message: str


class Error(Exception):
    """A shader is wrong or unsupported, or a dispatch failed. Its text has lines such as `file:line: error: cause`."""

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Those lines, taken apart."""
        matches = (_DIAGNOSTIC.fullmatch(line) for line in str(self).split("\n") if not line.startswith(" "))
        return [Diagnostic(match["file"], int(match["line"]) if match["line"] else None,
                           int(match["column"]) if match["column"] else None, match["severity"], match["message"])
                for match in matches if match]


class InternalError(Error):
    """A bug in Tepui, rather than in the shader."""


class Stopped(Error):
    """A dispatch was ended by its StopSource. The arrays hold what the shader had written by then."""


class Timeout(Error, TimeoutError):
    """A dispatch was ended by its timeout. The arrays hold what the shader had written by then."""


class ShaderWarning(UserWarning):
    """A warning of the compiler about a shader."""


def warn_of(texts: Iterable[str]) -> None:
    """Blames the caller of the function that calls this."""
    for text in texts:
        if text:
            warnings.warn(text.rstrip("\n"), ShaderWarning, stacklevel=3)
