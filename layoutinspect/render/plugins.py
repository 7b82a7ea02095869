"""`plugins` as a document and as data."""

from layoutinspect.render import json
from layoutinspect.render.document import Document, Table
from layoutinspect.vm.registry import KINDS, VM_KIND, Registered, Registry


def as_json(registry: Registry) -> bytes:
    offers = [{key: getattr(each, key) for key in ("name", "kind", "summary", "origin")} for each in _sorted(registry)]
    return json.document([], plugins=offers, broken=[each._asdict() for each in registry.broken])


def document(registry: Registry) -> Document:
    rows = [
        (each.kind, f"+{each.name}" if each.kind in KINDS else each.name, each.origin, each.summary)
        for each in _sorted(registry)
    ]
    return Document("Plugins", [Table(("KIND", "NAME", "FROM", "WHAT IT IS"), rows, "llll")])


def _sorted(registry: Registry) -> list[Registered]:
    return sorted(registry.all(), key=lambda each: (each.kind != VM_KIND, each.kind)) + registry.all_extensions()
