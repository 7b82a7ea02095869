"""The three kinds of file that a JVM takes flags from."""

import re
import shlex
from pathlib import Path

from layoutinspect.errors import VMError

_OPTIONS_FILE, _SETTINGS_FILE = "-XX:VMOptionsFile=", "-XX:Flags="
_MAX_BYTES = 1 << 24
# A quotation ends with its line, unless a backslash continues it.
_QUOTATION = r"""(?P<mark>['"])(?P<inside>(?:\\\n|\\.|(?!(?P=mark))[^\\\n])*)(?P=mark)?"""
_ARGUMENT = re.compile(rf"""#.*|(?P<word>(?:[^\s'"#]|{_QUOTATION})+)(?P<comment>#.*)?""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "f": "\f"}


def argument_file(path: str) -> list[str]:
    """The words of an `@file`."""
    words = []
    for match in _ARGUMENT.finditer(_read(path)):
        if match["comment"]:  # java drops such a word, which nobody means
            raise VMError(f"{path}: put a space before the # after {match['word']}, or quote the word")
        if match["word"]:
            words.append(re.sub(_QUOTATION, lambda quoted: _unescaped(quoted["inside"]), match["word"]))
    return words


def with_files_read(flags: list[str]) -> list[str]:
    """An options file counts where it stands. Of settings files only the last counts, and before all other flags."""
    words = []
    for flag in flags:
        words += _split(flag.removeprefix(_OPTIONS_FILE), comments="") if flag.startswith(_OPTIONS_FILE) else [flag]
    if stray := next((word for word in words if word.startswith(_OPTIONS_FILE) or not word.startswith("-")), None):
        raise VMError(f"a file of options cannot hold {stray!r}")
    paths = [word.removeprefix(_SETTINGS_FILE) for word in words if word.startswith(_SETTINGS_FILE)]
    settings = [f"-XX:{setting}" for setting in _split(paths[-1], comments="#")] if paths else []
    return settings + [word for word in words if not word.startswith(_SETTINGS_FILE)]


def _unescaped(text: str) -> str:
    return re.sub(r"\\\n\s*|\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1] or ""), text)


def _split(path: str, comments: str) -> list[str]:
    lexer = shlex.shlex(_read(path), posix=True)
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", comments
    try:
        return list(lexer)
    except ValueError:
        raise VMError(f"{path}: a quotation mark is not closed") from None


def _read(path: str) -> str:
    try:
        if not Path(path).is_file():
            raise VMError(f"there is no file of flags called {path!r}")
        if Path(path).stat().st_size > _MAX_BYTES:
            raise VMError(f"{path}: too large for a file of flags")
        return Path(path).read_text("utf-8", "replace")
    except OSError as error:
        raise VMError(f"{path}: {error.strerror}") from None
