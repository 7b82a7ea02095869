"""Value classes as users meet them. The sizes and offsets are those that 28-ea+18 prints."""

from pathlib import Path
from types import ModuleType

import pytest

import layoutinspect as li
from layoutinspect.testing import check_policy
from tests.support.assembler import method
from tests.support.classwriter import ABSTRACT, F, Pool, write_class
from tests.support.cli import cli, cli_json, failure
from tests.support.values import FINAL, IDENTITY, PREVIEW, STRICT, UNLOCKED, VOLATILE, preview_class

RULE = '[[rule]]\nclasses = ["*"]\nmax-growth = 0\n'
INTEGER = "Ljava/lang/Integer;"


def final(*declarations):
    return [F(*each.split()[::-1], FINAL) for each in declarations]


def write_preview(folder, name, fields, **options):
    (folder / f"{name}.class").write_bytes(preview_class(name, fields, **options))


@pytest.fixture
def build(tmp_path):
    """Class files for Java 8."""
    write_class(tmp_path, "P", final("I x", "I y"), "java.lang.Record")
    write_class(tmp_path, "Sh", final("S x", "S y"), "java.lang.Record")
    write_class(tmp_path, "Line", final("LP; a", "LP; b"), "java.lang.Record")
    write_class(tmp_path, "H", ["LP; p", "LSh; s", f"{INTEGER} i", "Ljava/lang/Long; l", F("v", INTEGER, VOLATILE)])
    return tmp_path


def extents(fields):
    return [(each["name"], each["offset"], each["size"]) for each in fields]


def test_a_flat_field_is_one_item_with_its_parts_nested(build):
    [entry] = cli_json("show", "H", "-cp", build, "--value", "P", "--value", "Sh")
    [holder] = entry["classes"]
    assert (entry["vm"], holder["size"], holder["waste"]) == (PREVIEW, 40, 10)
    assert extents(holder["fields"]) == [("s", 8, 8), ("i", 16, 8), ("p", 24, 4), ("l", 28, 4), ("v", 32, 4)]
    assert [each["name"] for each in holder["fields"] if each.get("flat")] == ["s", "i"]
    assert extents(holder["fields"][0]["fields"]) == [("x", 8, 2), ("y", 10, 2), ("<null marker>", 12, 1)]
    assert [each["kind"] for each in entry["rests_on"]] == ["assumed"]


@pytest.mark.parametrize("format", ["text", "markdown", "svg"])
def test_every_format_has_the_parts_and_the_reasons(build, format):
    shown = cli("show", "H", "Sh[5]", "-cp", build, "--value", "P", "--value", "Sh", "--format", format).stdout
    for words in ("s.x", "i.value", "marker", "0].y", "p stays a reference", "needs 9 bytes", "volatile", "no null"):
        assert words in shown.replace("\\", "")


def test_old_class_files_change_too(build):
    assert [li.layout_of("H", vm, classpath=build).size for vm in ("28", PREVIEW)] == [32, 32]
    assert li.layout_of("H", PREVIEW, classpath=build).field("i").flat
    assert not li.layout_of("H", f"{UNLOCKED} -XX:-UseFieldFlattening", classpath=build).field("i").flat


def test_arrays():
    sizes = [li.layout_of(f"{name}[1000]", PREVIEW).size for name in ("Integer", "LocalDate", "Boolean", "Long")]
    assert sizes == [8016, 8016, 2016, 4016]
    assert li.layout_of("Boolean[2147483647]", PREVIEW).elements.flat
    assert "from 0 to 2,147,483,645" in failure("show", "Integer[2147483646]", "--vm", PREVIEW)


def test_an_added_field_is_flat_if_its_class_is_a_value(build):
    assert li.layout_of("H", PREVIEW, classpath=build, add="LocalDate d").field("d").size == 8
    assert li.layout_of("H", PREVIEW, classpath=build, add="volatile LocalDate d").field("d").size == 4


def test_what_depends_on_the_order_of_loading_says_so(tmp_path):
    write_preview(tmp_path, "V", [("x", "I", STRICT | FINAL)])
    write_preview(tmp_path, "Knows", [("v", "LV;", 0)], flags=IDENTITY, loadable=["LV;"])
    write_class(tmp_path, "Old", ["LV; v"])
    for name, other in ("AB", "BA"):
        write_preview(tmp_path, name, [("next", f"L{other};", STRICT | FINAL)], loadable=[f"L{other};"])
    [knows], [old], [cycle] = (
        li.show(names, PREVIEW, classpath=tmp_path) for names in ("Knows", ["V", "Old"], ["B", "A"])
    )
    assert (knows.classes[0].layout.field("v").flat, knows.rests_on) == (True, [])
    assert not old.classes[1].layout.field("v").flat
    assert "Old.v is loaded before" in old.rests_on[0].text
    assert [each.layout.field("next").flat for each in cycle.classes] == [True, False]
    assert "B is loaded first" in cycle.rests_on[0].text


def test_a_missing_value_class_leaves_its_holder_unknown(tmp_path):
    write_preview(tmp_path, "Knows", [("v", "LV;", 0)], flags=IDENTITY, loadable=["LV;"])
    assert "value class V of its field v is not on the class path" in failure("show", tmp_path, "--vm", PREVIEW)


@pytest.mark.parametrize("first", ["V0", "V299"])
def test_endless_nesting_is_refused(tmp_path, first):
    write_preview(tmp_path, "V300", [])
    for number in range(300):
        inner = f"LV{number + 1};"
        write_preview(tmp_path, f"V{number}", [("v", inner, STRICT | FINAL)], loadable=[inner])
    names = sorted((f"V{number}" for number in range(300)), key=lambda name: abs(int(name[1:]) - int(first[1:])))
    assert "nested more than 64 deep" in failure("show", *names[:70], "-cp", tmp_path, "--vm", PREVIEW)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("H", "its field p is mutable"),
        ("Locks", "its method f is synchronized"),
        ("Child", "its superclass Base has identity, unless --value names it too"),
        ("Failure", "its superclass java.lang.Exception has identity"),
        ("Open", "it would be final, and Narrow extends it"),
        ("Runnable", "it is an interface"),
        ("Thread.State", "it is an enum"),
    ],
)
def test_a_class_that_cannot_be_a_value_is_refused_with_the_reason(build, name, reason):
    pool = Pool()
    write_class(build, "Locks", methods=[method(pool, "f", "()V", 0x21, b"\xb1")], pool=pool)
    write_class(build, "Base", flags=ABSTRACT)
    write_class(build, "Child", superclass="Base")
    write_class(build, "Failure", superclass="java.lang.Exception")
    write_class(build, "Open")
    write_class(build, "Narrow", superclass="Open")
    assert reason in failure("show", "P", "-cp", build, "--value", name)
    assert li.layout_of("Child", classpath=build, value=["Child", "Base"]).value


def test_a_glob_passes_over_those_that_cannot_be_values(build):
    [entry] = cli_json("report", build, "--value", "*")
    assert [each["name"] for each in entry["classes"] if each.get("value")] == ["Line", "P", "Sh"]
    assert entry["values"]["refused"] == [{"name": "H", "reason": "its field p is mutable (not final)"}]
    assert "mutable" in failure("report", build, "--value", "H*")
    assert "matches no class" in failure("report", build, "--value", "com.*")


def test_value_needs_one_vm_that_has_value_classes(build):
    assert PREVIEW in failure("show", "P", "-cp", build, "--value", "P", "--vm", "28")
    entries = cli_json("show", "P", "-cp", build, "--value", "P", "--vm", "28", "--vm", PREVIEW)
    assert [each["classes"][0]["size"] for each in entries] == [16, 24]
    assert "+group-by-size cannot work" in failure("show", "Object", "--vm", f"{PREVIEW} +group-by-size")


def test_report_ranks_the_candidates_and_shows_the_costs(build):
    effects = li.rank(build, value=["P", "Sh"]).value_effects()
    # Sh: H grows by 8 and loses an object of 16. P: Line grows by 16 and loses two of 16; H's one grows by 8.
    ranked = [(each.name, each.saving, each.element_saving) for each in effects.candidates]
    assert ranked == [("Sh", 8, 12), ("P", 8, -8)]
    assert [(each.name, each.saving) for each in effects.candidates[1].holders] == [("Line", 16), ("H", -8)]
    costs = [(each.name, each.size_before, each.size, each.flat) for each in effects.costs]
    assert costs == [("P", 16, 24, []), ("H", 32, 40, ["s"]), ("Line", 16, 32, ["a", "b"])]
    for format in ("text", "html"):
        assert "Where it costs" in cli("report", build, "--value", "P", "--format", format).stdout


def test_klass_maps_the_references_inside_flat_fields(tmp_path):
    write_class(tmp_path, "O", ["Ljava/util/Optional; o", f"{INTEGER} i"])
    [result] = li.klass(tmp_path, PREVIEW)
    assert [(each.offset, each.count) for each in result.classes[0].reference_map] == [(8, 1)]


def test_diff_and_check_see_a_flat_field(build, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("gate"))
    cli("report", build, "--vm", PREVIEW, "-o", "old.json")
    Path("layoutinspect.toml").write_text(f'vms = ["{PREVIEW}"]\nbaseline = "baseline.json"\n{RULE}')
    cli("check", build, "--update")
    cli("check", build)
    write_class(build, "Sh", [f"{INTEGER} x", f"{INTEGER} y"], "java.lang.Record")
    assert "16 -> 24" in cli("diff", "old.json", build, "--vm", PREVIEW).stdout
    assert "Sh" in cli("check", build, status=1).stdout


def test_no_limit_passes_on_a_layout_that_depends_on_the_order_of_loading(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "build").mkdir()
    write_preview(tmp_path / "build", "V", [("x", "I", STRICT | FINAL)])
    write_preview(tmp_path / "build", "Knows", [("v", "LV;", 0)], flags=IDENTITY, loadable=["LV;"])
    Path("layoutinspect.toml").write_text(f'vms = ["{PREVIEW}"]\n[[rule]]\nclasses = ["*"]\nmax-size = 64\n')
    cli("check", "build")
    write_class(tmp_path / "build", "Old", ["LV; v"])
    assert "depends on the order" in cli("check", "build", status=2).stdout


@pytest.mark.parametrize("command", ["new", "simulate"])
def test_the_simulated_heap_refuses_value_classes(build, command):
    assert "cannot hold value objects" in failure(command, build / "H.class", "--vm", PREVIEW)


class Wide(li.Flattening):
    name = "wide"

    def flatten(self, request):
        payload = request.payload
        return li.Flat(16, 8, payload.size) if payload.size < 16 else "it is wider than 16 bytes"


def test_a_plugin_replaces_the_policy(build):
    plugin = ModuleType("wide")
    plugin.layoutinspect_policies = li.hookimpl(lambda: [Wide])
    holder = li.layout_of("H", f"{PREVIEW} +wide", classpath=build, plugins=[plugin])
    assert [(each.name, each.offset) for each in holder.field("l").fields] == [("value", 24), ("<null marker>", 32)]
    assert all(spec.startswith(PREVIEW) for spec in check_policy(Wide))


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (lambda size: li.Flat(size - 1, 8, size), "cannot hold"),
        (lambda size: li.Flat(size + 1, 1, size), "the alignment is 1"),
        (lambda size: li.Flat(size + 1, 8), "has no null marker"),
        (lambda size: li.Flat(size, 8, size), "outside"),
        (lambda size: li.Flat(size + 1, 8, 0), "overlaps the field"),
        (lambda size: None, "neither a Flat nor a reason"),
        (lambda size: 1 // 0, "ZeroDivisionError"),
    ],
)
def test_the_contract_suite_catches_a_wrong_flattening(answer, fault):
    class Wrong(li.Flattening):
        name = "wrong"

        def flatten(self, request):
            return answer(request.payload.size)

    with pytest.raises(li.PluginError, match=fault):
        check_policy(Wrong)
