"""`layoutinspect.toml`. Whatever is not understood is refused, because a rule that is passed over guards nothing."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from layoutinspect.classpath.globs import Filter
from layoutinspect.errors import InputError, PluginError
from layoutinspect.files import PathLike
from layoutinspect.gate.builds.settings import KEYS, BuildSettings, build_settings, read_table
from layoutinspect.gate.limits import Limit, texts
from layoutinspect.reports.stored import spec_key
from layoutinspect.vm.registry import Registry, crash_in_words

Kinds = Sequence[type[Limit]]

EXAMPLE = """\
vms = ["17", "25 -XX:+UseCompactObjectHeaders"]
baseline = "layout-baseline.json"  # write it with --update, and commit it

[[rule]]
classes = "*"   # a glob on binary names, such as "com.acme.cache.*"
max-growth = 0  # also: size, min-size, max-size, max-waste, isolate, max-footprint
"""

_TOP_KEYS = ("vms", "baseline", "strict", *KEYS, "rule")


class MissingConfigError(InputError):
    """There is no config file. `example` is one that works."""

    example = EXAMPLE


class Rule(NamedTuple):
    number: int
    classes: Filter
    vms: tuple[str, ...]
    """Empty for all."""
    limits: list[Limit]


class Config(NamedTuple):
    path: Path
    vms: tuple[str, ...]
    baseline: Path | None
    rules: list[Rule]
    strict: bool
    build: BuildSettings | None


def read_config(path: PathLike, registry: Registry) -> Config:
    file = Path(path)
    if not os.path.exists(file):  # noqa: PTH110 (never raises)
        raise MissingConfigError(f"{file}: there is no such config file")
    table = read_table(file)
    try:
        return _config(file, table, registry)
    except InputError as error:
        raise InputError("; ".join([f"{file}: {error}", *map(str, registry.broken)])) from None


def _config(path: Path, table: Mapping[str, object], registry: Registry) -> Config:
    kinds = _kinds(table.get("rule"), registry)
    _refuse_unknown(table, _TOP_KEYS, _rule_keys(kinds), "it belongs below a [[rule]] line")
    baseline, tables = table.get("baseline"), table.get("rule")
    if baseline is not None and not (isinstance(baseline, str) and baseline.strip() and baseline.isprintable()):
        raise InputError(f'baseline must be a path such as "layout-baseline.json", not {baseline!r}')
    if not isinstance(strict := table.get("strict", False), bool):
        raise InputError(f"strict must be true or false, not {strict!r}")
    if strict and baseline is None:
        raise InputError('strict needs baseline = "layout-baseline.json" above the first [[rule]]')
    if not tables:
        raise InputError("it has no [[rule]], so nothing would be checked")
    if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
        raise InputError("start each rule with [[rule]], in double brackets")
    rules = []
    for number, each in enumerate(tables, 1):
        try:
            rules.append(_rule(number, each, kinds, has_baseline=baseline is not None))
        except InputError as error:
            raise InputError(f"rule {number}: {error}") from None
    if "vms" not in table and (rule := next((rule for rule in rules if rule.vms), None)):
        raise InputError(f"rule {rule.number}: its vms must be among those listed above the first [[rule]]")
    baseline_path = path.parent / baseline if baseline else None
    return Config(path, _vms(table), baseline_path, rules, strict, build_settings(path, table))


def _rule(number: int, table: Mapping[str, object], kinds: Kinds, has_baseline: bool) -> Rule:
    _refuse_unknown(table, _rule_keys(kinds), _TOP_KEYS, "it belongs above the first [[rule]]")
    table = _with_factory_apart(table)
    if "classes" not in table:
        raise InputError('it needs classes, a glob such as "com.acme.*"')
    for key in table:
        users = [kind.name for kind in reversed(kinds) if key in kind.companions]
        if users and table.keys().isdisjoint(users):
            raise InputError(f"{key} means nothing without {' or '.join(users)}")
    for kind in kinds:
        if kind.name in table and kind.needs_baseline and not has_baseline:
            raise InputError(f'{kind.name} needs baseline = "layout-baseline.json" above the first [[rule]]')
    limits = [_limit(kind, table) for kind in kinds if kind.name in table]
    if not limits:
        raise InputError(f"it checks nothing; give it one of {', '.join(kind.name for kind in kinds)}")
    include = texts("classes", table["classes"], '"com.acme.*"')
    exclude = () if table.get("exclude", []) == [] else texts("exclude", table["exclude"], '"*Test"')
    return Rule(number, Filter(include, exclude), _vms(table), limits)


def _kinds(rules: object, registry: Registry) -> Kinds:
    """Installed plugins are loaded only for a key that nothing so far explains."""
    kinds = [each.provided for each in registry.extensions("rule", wanted=()).values()]
    keys = {key for rule in rules if isinstance(rule, dict) for key in rule} if isinstance(rules, list) else set()
    return (
        kinds if keys.issubset(_rule_keys(kinds)) else [each.provided for each in registry.extensions("rule").values()]
    )


def _limit(kind: type[Limit], table: Mapping[str, object]) -> Limit:
    try:
        return kind(table)
    except InputError:
        raise
    except Exception as error:
        raise PluginError(f"the limit {kind.name} raised {crash_in_words(error)}") from error


def _with_factory_apart(table: Mapping[str, object]) -> Mapping[str, object]:
    """`Class#method`, as `footprint` takes it, may stand for both `classes` and `factory`."""
    for key, other in (("factory", "classes"), ("classes", "factory")):
        if isinstance(value := table.get(key), str) and "#" in value and other not in table:
            return {**table, **dict(zip(("classes", "factory"), value.rsplit("#", 1), strict=True))}
    return table


def _rule_keys(kinds: Kinds) -> list[str]:
    return ["classes", "exclude", "vms", *{key: None for kind in kinds for key in (kind.name, *kind.companions)}]


def _vms(table: Mapping[str, object]) -> tuple[str, ...]:
    if "vms" not in table:
        return ()
    items = value if isinstance(value := table["vms"], list) else [value]
    specs = texts("vms", [str(item) if type(item) is int else item for item in items], '["17", "25"]')
    return tuple(dict.fromkeys(map(spec_key, specs)))


def _refuse_unknown(table: Mapping[str, object], known: Sequence[str], elsewhere: Sequence[str], move: str) -> None:
    for key in table:
        if key not in known:
            from difflib import get_close_matches

            meant = get_close_matches(key[:100].lower(), known, n=1)
            hint = f"did you mean {meant[0]}?" if meant else f"the keys are {', '.join(known)}"
            raise InputError(f"unknown key {key}; {move if key in elsewhere else hint}")
