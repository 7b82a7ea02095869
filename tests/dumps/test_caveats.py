"""A part or a guess never looks like the whole truth."""

import csv
import io
import json
import re
import struct

import pytest

import layoutinspect as li
from tests.support.builds import COMPACT, histogram
from tests.support.cli import cli, cli_json, failure
from tests.support.hprofwriter import Hprof, record, small_heap

pytest.importorskip("numba", reason="needs the extra [heapdump]")

WIDE = "25 -XX:-UseCompressedOops"
COMMANDS = ["heapdump stats", "heapdump estimates", "heapdump duplicates", "report Object --counts"]
PAGES = [(command, format) for command in COMMANDS for format in ("text", "markdown", "html", "json", "csv")]


def heap_of(version="25.0.1", reference=4, array_base=16, **options):
    """Unsafe's constants settle its VM."""
    heap = small_heap(version=version, **options)
    constants = [("I ARRAY_OBJECT_INDEX_SCALE", reference), ("J ARRAY_BYTE_BASE_OFFSET", array_base)]
    heap.define("jdk/internal/misc/Unsafe", statics=constants, boot=True)
    return heap


@pytest.fixture
def save(tmp_path):
    return lambda heap: heap.save(tmp_path / "app.hprof")


def kinds(result):
    return [each.kind for each in result.rests_on]


@pytest.mark.parametrize(("command", "format"), [*PAGES, ("heapdump estimates", "svg")])
def test_every_page_says_first_that_a_dump_is_cut_off(tmp_path, command, format):
    heap, path = heap_of(), tmp_path / "app.hprof"
    for _ in range(100):
        heap.string("twice")
    arguments = *command.split(), heap.save(path), "--format", format
    assert not re.search(r'PARTIAL|[",]partial\b', cli(*arguments).stdout)
    path.write_bytes(heap.bytes()[:-3000])
    page = cli(*arguments, status=2).stdout
    if format == "json":
        assert {entry["rests_on"][0]["kind"] for entry in json.loads(page)["vms"]} == {"partial"}
    elif format == "csv":
        assert {row["rests_on"].split()[0] for row in csv.DictReader(io.StringIO(page))} == {"partial"}
    else:
        words = re.sub(r"(?s)<(style|title|h1)>.*?</\1>|<[^>]*>", "", page)
        assert words.lstrip().startswith("PARTIAL: app.hprof: it is cut off")


@pytest.mark.parametrize(
    ("flags", "size", "is_assumed"),
    [
        ("-Xmx31g", 32, True),
        ("-XX:+UseG1GC", 32, True),
        ("-XX:+UseCompressedOops", 32, True),
        ("-Xmx50g -XX:ObjectAlignmentInBytes=16", 32, True),
        ("-XX:ObjectAlignmentInBytes=16", 48, True),
        ("-Xmx40g", 40, False),
        ("-XX:+UseZGC", 40, False),
    ],
)
def test_a_stated_flag_beats_an_inferred_one(save, flags, size, is_assumed):
    [stats] = li.dump_estimates(save(heap_of(reference=8)), flags).vms
    assert [each.bytes for each in stats.classes if each.name == "a.Node"] == [10 * size]
    assert kinds(stats) == (["assumed"] if is_assumed else [])


def test_a_stated_source_keeps_its_flags(save):
    path = save(heap_of(reference=8))
    estimates = li.dump_estimates(path, ["-Xmx31g", "-XX:+UseG1GC"], source_vm="25 -XX:+UseZGC")
    assert [(each.vm.machine.reference_size, kinds(each)) for each in estimates.vms] == [(8, []), (4, [])]
    [doubt] = li.dump_estimates(path, source_vm="25").source.rests_on
    assert f'the file points to "{WIDE}"' in doubt.text


@pytest.mark.parametrize(
    ("version", "reference", "array_base", "expected"),
    [
        ("25", 8, 16, [(25, 12, 4, 8), (25, 12, 8, 16), (25, 8, 8, 8)]),
        ("25", 4, 12, [(25, 8, 8, 8), (25, 8, 4, 16), (25, 12, 4, 8)]),
        ("21", 8, 16, [(21, 12, 4, 8), (21, 12, 8, 16), (25, 12, 8, 8), (25, 8, 8, 8)]),
    ],
)
def test_the_default_rows_change_one_thing(save, version, reference, array_base, expected):
    vms = [each.vm for each in li.dump_estimates(save(heap_of(version, reference, array_base))).vms]
    found = [(vm.machine.release, vm.header.size, vm.machine.reference_size, vm.machine.alignment) for vm in vms]
    assert found == expected


@pytest.mark.parametrize(("reference", "array_base", "vm", "size"), [(8, 16, WIDE, 400), (4, 12, COMPACT, 320)])
def test_counts_are_priced_on_the_vm_that_was_counted(save, reference, array_base, vm, size):
    (entry,) = cli_json("report", "Object", "--counts", save(heap_of("25", reference, array_base)))
    assert entry["vm"] == vm
    assert {each["name"]: each["total_bytes"] for each in entry["others"]}["a.Node"] == size


@pytest.mark.parametrize("flag", ["-XX:+UseStringDeduplication", "-XX:-CompactStrings"])
def test_a_flag_that_changes_the_objects_is_refused(save, flag):
    path = save(heap_of())
    assert f"{flag} changes the objects themselves" in failure("heapdump", "estimates", path, "--vm", flag)
    assert cli("report", "Object", "--counts", path, "--vm", flag).stdout.startswith(f"ASSUMED: {flag} changes")
    cli("heapdump", "estimates", path, "--source-vm", f"25 {flag}")


def test_an_option_that_a_format_cannot_obey_is_refused(save):
    path = save(heap_of())
    assert "--values" in failure("heapdump", "duplicates", path, "--values", "--format", "csv")
    assert "--histogram" in failure("heapdump", "stats", path, "--histogram", 1)
    assert "--advice" in failure("report", "Object", "--advice", "--group-by", "jar", "--format", "csv")
    assert len(cli("heapdump", "stats", path, "--top", 2, "--format", "csv").stdout.splitlines()) == 3


def test_rows_of_jdk_8_without_their_heading(tmp_path):
    path = tmp_path / "counts.txt"
    path.write_text(histogram(("[C", 1000, 64_000), ("java.lang.String", 1000, 24_000)).split("-\n")[1])
    assert li.dump_stats(path)[0].vm.spec == "8"


@pytest.mark.parametrize(("missing", "is_cut"), [(0, True), (1, False)])
def test_an_array_that_hotspot_cut(tmp_path, missing, is_cut):
    heap, length = heap_of(), 536_870_908 - missing  # what JDK 25 leaves of `new Object[600_000_000]`
    array = b"\x22" + heap.values("LIIL", heap.address(), 0, length, heap.define("[Ljava/lang/Object;"))
    with (tmp_path / "app.hprof").open("wb") as file:
        file.write(heap.bytes().removesuffix(record(0x2C)))
        file.write(struct.pack(">BII", 0x1C, 0, len(array) + 8 * length) + array)
        file.seek(8 * length, io.SEEK_CUR)  # a hole, which takes no disk
        file.write(record(0x2C))
    [stats] = li.dump_stats(tmp_path / "app.hprof")
    assert (stats.classes[0].basis, kinds(stats)) == (("estimated", ["partial"]) if is_cut else ("exact", []))


@pytest.mark.parametrize("filler", [b"\0", b"*"])
def test_a_sanitised_dump(save, filler):
    def duplicates(contents):
        heap = Hprof(version=None)
        for number in range(300):
            heap.string("", heap.array("B", contents(str(number).ljust(3 + number % 30).encode())))
        for _ in range(2):
            heap.array("B", contents(b"same"))
        for number in (1, 1, 2):
            heap.array("J", [number])
        return li.dump_duplicates(save(heap), "17")[0]

    real, sanitised = duplicates(bytes), duplicates(lambda data: filler * len(data))
    assert ({each.name for each in real.classes}, kinds(real)) == ({"byte[]", "long[]"}, [])
    assert ({each.name for each in sanitised.classes}, kinds(sanitised)) == ({"long[]"}, ["partial"])
