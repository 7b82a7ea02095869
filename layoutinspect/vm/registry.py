"""Finding plugins, and keeping what they register."""

import importlib.util
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pluggy

from layoutinspect.errors import PluginError
from layoutinspect.vm import hooks
from layoutinspect.vm.collectors import Collector
from layoutinspect.vm.flattening import Flattening
from layoutinspect.vm.heap_policies import AccessMode, Allocator
from layoutinspect.vm.marks import MarkFormat
from layoutinspect.vm.policies import Extension, FieldPlacement, HeaderFormat, Policy, VMFamily

BUILT_IN = "built in"
VM_KIND = "vm"
KINDS = {
    base.kind: base for base in (HeaderFormat, FieldPlacement, MarkFormat, Allocator, AccessMode, Collector, Flattening)
}

_BUILT_IN_MODULES = ("layoutinspect.hotspot.plugin",)
_EXTENSIONS = {
    "rule": ("layoutinspect_rules", "layoutinspect.gate.limits"),
    "format": ("layoutinspect_formats", "layoutinspect.render.formats"),
    "advice": ("layoutinspect_advisers", "layoutinspect.graph.advice.kinds"),
    "collection": ("layoutinspect_advisers", "layoutinspect.graph.advice.kinds"),
}
"""For each kind, its hook and the module of the built-in ones, which is imported when the kind is first asked for."""
HOOKS: dict[str, type] = {"layoutinspect_policies": Policy, "layoutinspect_vms": VMFamily}
HOOKS |= {hook: Extension for hook, _ in _EXTENSIONS.values()}
_NAME = re.compile(r"[A-Za-z][\w.-]*")


class Registered(NamedTuple):
    name: str
    kind: str
    summary: str
    origin: str
    provided: Any


class BrokenPlugin(NamedTuple):
    origin: str
    cause: str

    def __str__(self) -> str:
        return f"the plugin {self.origin} is broken: {self.cause}"


class Registry:
    """Plugins load one at a time and only until the wanted name turns up, so `--vm 17` never pays for them."""

    def __init__(self, plugins: Iterable[object] = ()) -> None:
        """`plugins` are Python files, or modules or other objects with hooks, on top of the installed ones."""
        self._manager = pluggy.PluginManager(hooks.PROJECT)
        self._manager.add_hookspecs(hooks)
        self._registered: dict[str, Registered] = {}
        self._extensions: dict[tuple[str, str], Registered] = {}
        given = list(plugins)
        for plugin in given:
            if isinstance(plugin, str | os.PathLike) and not (Path(plugin).is_file() and Path(plugin).suffix == ".py"):
                raise PluginError(f"{plugin}: not a Python file")
        self._pending = self._loaders(given)
        self.broken: list[BrokenPlugin] = []
        """Those that have failed so far."""
        for _ in range(len(_BUILT_IN_MODULES) + len(given) if given else 0):
            self._load_next()

    def all(self) -> list[Registered]:
        while self._load_next():
            pass
        return list(self._registered.values())

    def extensions(self, kind: str, wanted: Collection[str] | None = None) -> dict[str, Registered]:
        """By name, the built-in ones first. Installed plugins are loaded only until the `wanted` names are there."""
        self._register(importlib.import_module(_EXTENSIONS[kind][1]), BUILT_IN)
        while (wanted is None or any((kind, name) not in self._extensions for name in wanted)) and self._load_next():
            pass
        found = [each for each in self._extensions.values() if each.kind == kind]
        return {each.name: each for each in sorted(found, key=lambda each: each.origin != BUILT_IN)}

    def all_extensions(self) -> list[Registered]:
        found: list[Registered] = []
        for kind in _EXTENSIONS:
            with suppress(ModuleNotFoundError):  # advice needs the extra [heapdump]
                found += self.extensions(kind).values()
        return found

    def find(self, matches: Callable[[Registered], bool]) -> Registered | None:
        while True:
            found = next(filter(matches, self._registered.values()), None)
            if found or not self._load_next():
                return found

    def _loaders(self, plugins: list[object]) -> Iterator[tuple[str, Callable[[], object]]]:
        for module in _BUILT_IN_MODULES:
            yield BUILT_IN, partial(importlib.import_module, module)
        for plugin in plugins:
            if isinstance(plugin, str | os.PathLike):
                yield Path(plugin).name, partial(_import_file, Path(plugin))
            else:
                yield getattr(plugin, "__name__", type(plugin).__name__), partial(lambda loaded: loaded, plugin)
        from importlib.metadata import entry_points

        # pluggy's own loader stops at the first broken plugin.
        for point in sorted(entry_points(group=hooks.PROJECT), key=lambda point: (point.name, point.value)):
            yield f"{point.value} ({point.dist.name} {point.dist.version})" if point.dist else point.value, point.load

    def _load_next(self) -> bool:
        loader = next(self._pending, None)
        if loader is None:
            return False
        origin, load = loader
        try:
            self._register(load(), origin)
        except (Exception, SystemExit) as error:
            if origin == BUILT_IN:
                raise
            cause = str(error) if isinstance(error, PluginError) else crash_in_words(error)
            self.broken.append(BrokenPlugin(origin, cause))
        return True

    def _register(self, plugin: object, origin: str) -> None:
        """All that it offers, or nothing."""
        if self._manager.is_registered(plugin):
            return
        others = self._manager.get_plugins()
        self._manager.register(plugin, name=f"{len(others)} {origin}")
        provided = [
            (each, hook)
            for hook in HOOKS
            for result in self._manager.subset_hook_caller(hook, others)()
            for each in result
        ]
        if not provided:
            raise PluginError("it registers nothing; is @hookimpl missing, or the hook's name misspelt?")
        offers = [_describe(each, hook, origin) for each, hook in provided]
        for kind in {each.kind for each in offers if origin != BUILT_IN} & _EXTENSIONS.keys():
            self.extensions(kind, wanted=())  # so that no plugin takes a built-in name
        registered, extensions = self._registered.copy(), self._extensions.copy()
        for offer in offers:
            if offer.kind in _EXTENSIONS:
                taken = extensions.setdefault((offer.kind, offer.name), offer)
            else:
                taken = registered.setdefault(offer.name, offer)
            if taken.provided is not offer.provided:
                raise PluginError(f"the name {offer.name} is taken ({taken.origin})")
        self._registered, self._extensions = registered, extensions


def crash_in_words(error: BaseException) -> str:
    """With the line that raised it, which a plugin's author needs and gets no traceback for."""
    from traceback import extract_tb

    frames = [each for each in extract_tb(error.__traceback__) if not each.filename.startswith("<")]
    where = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames[1:] else ""
    return f"{type(error).__name__}: {error}{'' if isinstance(error, SyntaxError) else where}"


def _import_file(path: Path) -> object:
    spec = importlib.util.spec_from_file_location(f"layoutinspect_plugin_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _describe(provided: Any, hook: str, origin: str) -> Registered:
    base = HOOKS[hook]
    if base not in getattr(provided, "__mro__", ()):
        raise PluginError(f"{provided!r} is not a subclass of {base.__name__}")
    if issubclass(provided, Extension) and _EXTENSIONS.get(getattr(provided, "kind", ""), "?")[0] != hook:
        raise PluginError(f"{provided.__name__} is not of the kind that {hook} registers")
    if not _NAME.fullmatch(str(getattr(provided, "name", ""))):
        raise PluginError(f"{provided.__name__} needs a `name` made of letters, digits and dashes")
    if provided.__abstractmethods__:
        raise PluginError(f"{provided.__name__} does not implement {', '.join(sorted(provided.__abstractmethods__))}")
    if issubclass(provided, Policy) and not issubclass(provided, KINDS.get(getattr(provided, "kind", ""), ())):
        bases = ", ".join(each.__name__ for each in KINDS.values())
        raise PluginError(f"{provided.__name__} must extend one of {bases}, and keep its `kind`")
    kind = VM_KIND if base is VMFamily else provided.kind
    return Registered(provided.name, kind, provided.summary, origin, provided)
