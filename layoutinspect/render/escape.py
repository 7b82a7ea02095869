"""`escape` as a document and as data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from layoutinspect.escapes.sites import EscapeReport
from layoutinspect.escapes.verdicts import Site, State
from layoutinspect.render import json
from layoutinspect.render.document import Block, Document, Lines, Paragraph
from layoutinspect.render.words import count, method_label, opening, simple_name

_STATES = {"none": "no escape", "argument": "argument escape", "global": "global escape"}
_MOST_SCALARS = 8


def as_json(results: Sequence[EscapeReport], state: State | None = None) -> Iterator[bytes]:
    return json.streamed(json.entry(result, sites=_chosen(result, state)) for result in results)


def document(results: Sequence[EscapeReport], state: State | None = None) -> Document:
    blocks: list[Block] = []
    for result in results:
        blocks += opening([result])
        by_method = groupby(_chosen(result, state), lambda site: (site.class_name, site.method, site.descriptor))
        for (owner, name, descriptor), sites in by_method:
            lines = (line for site in sites for line in _lines(site))
            blocks.append(Lines([f"{owner}.{method_label(name, descriptor)}", *lines]))
        blocks.append(Paragraph(_totals(result.sites)))
    return Document("Escape analysis", blocks)


def _chosen(result: EscapeReport, state: State | None) -> list[Site]:
    return [site for site in result.sites if state in (None, site.state)]


def _lines(site: Site) -> Iterator[str]:
    where = f"bci {site.bci}" if site.line is None else f"line {site.line}, bci {site.bci}"
    yield f"  {where}: new {site.type}: {_STATES[site.state]}{' (assumed)' if site.assumed else ''}"
    if site.state != "none":
        yield f"    {site.reason}"
    if site.scalar_replaceable:
        scalars = [f"{simple_name(each.type)} {each.name}" for each in site.scalars]
        if len(scalars) > _MOST_SCALARS:
            scalars[_MOST_SCALARS - 1 : -1] = ["..."]
        yield f"    may be scalar-replaced by {', '.join(scalars) or 'nothing'}, which saves {site.size:,} bytes"
    if site.obstacle:
        yield f"    not scalar-replaceable: {site.obstacle}"
    for lock in site.elidable_locks:
        yield f"    the lock in {lock} may be elided"


def _totals(sites: Sequence[Site]) -> str:
    states = Counter(site.state for site in sites)
    return (
        f"{count(len(sites), 'allocation site')}: "
        f"{states['none']:,} no escape ({sum(site.scalar_replaceable for site in sites):,} scalar-replaceable), "
        f"{states['argument']:,} argument escape, "
        f"{states['global']:,} global escape ({sum(site.assumed for site in sites):,} assumed)."
    )
