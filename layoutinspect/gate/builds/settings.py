"""Finding and reading the config, and its keys that name a build. `show` needs no more of it than this."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from layoutinspect.errors import InputError
from layoutinspect.files import read_text

DEFAULT_CONFIG = "layoutinspect.toml"
TOOLS = ("maven", "gradle")
KEYS = ("build", "build-args", "exclude-modules", "sourceless")

_MAX_MEBIBYTES = 4
_PASTED_MARKS = {"\N{LEFT DOUBLE QUOTATION MARK}": "curly quotation marks", "\N{NO-BREAK SPACE}": "a no-break space"}


class BuildSettings(NamedTuple):
    root: Path
    tool: str
    arguments: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    sourceless: tuple[str, ...] = ()


def read_table(config: Path) -> dict[str, object]:
    import tomllib

    text = read_text(config, "a config", _MAX_MEBIBYTES)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:  # tomllib lets a ValueError through for an endless number
        hint = "".join(f"; it has {what}" for mark, what in _PASTED_MARKS.items() if mark in text)
        raise InputError(f"{config}: not valid TOML: {error}{hint}") from None


def build_settings(config: Path, table: Mapping[str, object]) -> BuildSettings | None:
    if "build" not in table:
        if stray := next((key for key in KEYS if key in table), None):
            raise InputError(f"{stray} means nothing without build")
        return None
    if table["build"] not in TOOLS:
        raise InputError(f'build must be "maven" or "gradle", not {table["build"]!r}')
    return BuildSettings(config.parent.resolve(), str(table["build"]), *(_texts(table, key) for key in KEYS[1:]))


def nearest_build() -> BuildSettings | None:
    if not (config := nearest_config()).exists():
        return None
    table = read_table(config)
    try:
        return build_settings(config, table)
    except InputError as error:
        raise InputError(f"{config}: {error}") from None


def nearest_config() -> Path:
    """Here or in a folder above, up to the top of the checkout. Another user's config must not start a build."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if folder.stat().st_uid != here.stat().st_uid:
            break
        if (folder / DEFAULT_CONFIG).exists():
            return Path(os.path.relpath(folder / DEFAULT_CONFIG))
        if (folder / ".git").exists():
            break
    return Path(DEFAULT_CONFIG)


def _texts(table: Mapping[str, object], key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) and each.strip() and each.isprintable() for each in items):
        raise InputError(f"{key} must be a list of texts, not {value!r}")
    return tuple(map(str, items))
