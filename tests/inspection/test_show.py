import itertools
import re
from xml.etree import ElementTree

import pytest

import layoutinspect as li
from tests.support import hierarchies
from tests.support.classwriter import CONTENDED, F, class_file, write_class
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import SAMPLES

COMPACT = "25 -XX:+UseCompactObjectHeaders"
HOSTILE = "<script>|`x`&\x1b[2J\n\N{RIGHT-TO-LEFT OVERRIDE}"


def shown(name, *arguments):
    return cli("show", name, "-cp", SAMPLES, *arguments).stdout


def test_json_has_the_fixed_keys():
    (entry,) = cli_json("show", "layout.Loader", "-cp", SAMPLES, "--vm", "17")
    (loader,) = entry["classes"]
    injected = next(each for each in loader["fields"] if each["injected"])
    expected = {"name": "loader_data", "declared_by": "java.lang.ClassLoader", "type": "long", "offset": 16, "size": 8}
    assert expected.items() <= injected.items()
    assert (entry["vm"], entry["unresolved"], loader["name"]) == ("17", [], "layout.Loader")


def test_gaps_say_why(tmp_path):
    assert re.search(r"13 +3 +\(gap\) +aligns a to 8 bytes", shown("Inheritance.Parent"))
    child = write_class(tmp_path, "Child", ["B b"], "java.lang.Boolean")
    assert "a subclass cannot fill it" in cli("show", child, "--vm", "8").stdout


def test_regions_cover_every_byte_and_spare_is_true(tmp_path):
    path = hierarchies.as_jar(tmp_path / "random.jar", hierarchies.random_classes(3, 80))
    for result in li.show(path, [f"{base} {hierarchies.FREE}" for base in ("8", "17", COMPACT)]):
        for each in result.classes:
            ends = [0, *itertools.accumulate(region.size for region in each.regions)]
            assert [*(region.offset for region in each.regions), each.layout.size] == ends
            unused = sum(region.size for region in each.regions if region.kind in ("gap", "padding", "tail"))
            assert unused == each.layout.waste
        for each in result.classes[:6]:
            for extra, grows in ((each.spare, False), (each.spare + 1, True)):
                added = [f"byte extra{number}" for number in range(extra)]
                size = li.layout_of(each.layout.name, result.vm, add=added, classpath=path).size
                assert (size > each.layout.size) == grows


def test_equal_layouts_are_merged():
    text = shown("Inheritance.Child", "--vm", "8", "--vm", "11", "--vm", "17")
    assert "A: 40 bytes on 8, 11\nB: 32 bytes on 17" in text
    assert re.search(r"Child\.d +28\+2 +14\+2", text)
    assert "Pair: 24 bytes on 8, 17" in shown("layout.Pair", "--vm", "8", "--vm", "17")


def test_padding_is_folded():
    assert re.search(r"LeftPad.p1 .. p8 +8 padding fields", shown("Padded"))
    assert "LeftPad.p5" in shown("Padded", "--no-fold")


def test_is_this_field_free():
    assert "The edit is free" in shown("layout.Pair", "--add", "int mask")
    assert "costs 8 bytes: 16 -> 24" in shown("layout.Pair", "--add", "private final int mask;", "--vm", COMPACT)
    assert "saves 8 bytes" in shown("Inheritance.Child", "--drop", "a")
    assert li.layout_of("Long", drop="value", add="Map<String, int[]>[] value").field("value").type == "Map[]"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (["--add", "itn mask"], "not a primitive"),
        (["--add", "int a b"], "not a field"),
        (["--add", "static int x"], "static"),
        (["--add", "int value"], "already has"),
        (["--drop", "valeu"], "it has value"),
    ],
)
def test_wrong_edits(edit, cause):
    assert cause in failure("show", "Long", *edit)


def test_contended_without_effect_is_explained(tmp_path):
    assert "needs -XX:-RestrictContended" in shown("layout.Counter")
    assert "no effect" not in shown("layout.Counter", "--vm", "25 -XX:-RestrictContended")
    path = write_class(tmp_path, "A", [F("x", "I", contended="")], spellings=[CONTENDED])
    assert "knows it as sun.misc.Contended" in cli("show", path, "--vm", "8 -XX:-RestrictContended").stdout


@pytest.mark.parametrize(
    ("target", "vm", "name", "size"),
    [
        ("int[10]", "17", "int[]", 56),
        ("byte[4]", COMPACT, "byte[]", 16),
        ("long[1]", "17 -d32", "long[]", 24),
        ("int[1]", "21 -XX:-UseCompressedClassPointers", "int[]", 32),
        ("int[1]", "25 -XX:-UseCompressedClassPointers", "int[]", 24),
        ("String[3]", "17 -Xmx40g", "java.lang.String[]", 40),
        ("int[2][5]", "17", "int[][]", 24),
        ("long[2147483645]", "17", "long[]", 17_179_869_176),
    ],
)
def test_arrays(target, vm, name, size):
    (array,) = cli_json("show", target, "--vm", vm)[0]["classes"]
    assert (array["name"], array["size"]) == (name, size)


@pytest.mark.parametrize("target", ["int[-1]", "int[2147483646]"])
def test_impossible_arrays(target):
    assert "from 0 to 2,147,483,645" in failure("show", target)


@pytest.mark.parametrize("format", ["text", "markdown", "svg"])
def test_names_stay_text(tmp_path, format):
    path = tmp_path / "Hostile.class"
    path.write_bytes(class_file(HOSTILE, [F(HOSTILE, f"L{HOSTILE};")]))
    text = cli("show", path, "--format", format).stdout
    assert all(line.isprintable() for line in text.split("\n"))
    if format == "svg":
        assert not [each for each in ElementTree.fromstring(text).iter() if "script" in each.tag]
    if format == "markdown":
        assert r"\<script\>\|\`x\`" in text


def test_the_picture_names_every_field(tmp_path):
    cli("show", "layout.Order", "int[1000000]", "-cp", SAMPLES, "--vm", "all", "-o", tmp_path / "map.svg")
    texts = {each.text for each in ElementTree.parse(tmp_path / "map.svg").iter()}
    assert {"paid", "id", "customer", "quantity", "price", "1,000,000 elements"} <= texts


def test_a_failed_run_keeps_the_old_file(tmp_path):
    (output := tmp_path / "out.txt").write_text("old")
    failure("show", "NoSuchClass", "-o", output)
    assert output.read_text() == "old"
    assert "cannot write it" in failure("show", "Object", "-o", output / "below")


def test_a_suffix_that_the_command_cannot_write(tmp_path):
    assert "cannot write png; its formats are text" in failure("show", "Object", "-o", tmp_path / "map.png")


@pytest.mark.parametrize(
    ("length", "vm", "occupies", "fitting"),
    [
        (524288, "17 -Xmx100m -XX:G1HeapRegionSize=4m", 8 << 20, 524286),
        (524286, "17 -Xmx100m -XX:G1HeapRegionSize=4m", None, None),
        (262143, "21 -Xmx8g", 4 << 20, 262142),
        (262142, "21 -Xmx8g", None, None),
        (524288, "21 -Xmx8g -XX:+UseSerialGC", None, None),
    ],
)
def test_a_large_array_occupies_whole_regions_of_g1(length, vm, occupies, fitting):
    [entry] = cli_json("show", f"long[{length}]", "--vm", vm)
    [array] = entry["classes"]
    assert (array.get("occupies"), entry["rests_on"]) == (occupies, [])
    assert [f"at most {fitting:,} elements" in note for note in array["notes"]] == ([True] if fitting else [])


def test_regions_that_depend_on_the_host_are_assumed():
    [result] = li.show("long[524288]", "21")
    assert [each.kind for each in result.rests_on] == ["assumed"]
