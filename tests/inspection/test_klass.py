import re

import pytest

import layoutinspect as li
from tests.support import hierarchies
from tests.support.assembler import method
from tests.support.classwriter import ABSTRACT, INTERFACE, Pool, class_file, write_class
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import SAMPLES, jar, java_home

LTS = ["8", "11", "17", "21", "25"]
PUBLIC, PACKAGE_PRIVATE, PUBLIC_ABSTRACT = 0x1, 0x0, 0x401


def one(target, vm="25", **options):
    (result,) = li.klass(target, vm, **options)
    (klass,) = result.classes
    return klass


def write_type(root, name, method_flags=None, **options):
    """With one method, `m`, if it has flags."""
    pool = Pool()
    code = None if method_flags == PUBLIC_ABSTRACT else b"\xb1"
    methods = [] if method_flags is None else [method(pool, "m", "()V", method_flags, code)]
    write_class(root, name, methods=methods, pool=pool, **options)


@pytest.mark.parametrize(
    ("name", "lengths"),
    [
        ("String", [(7, 15), (5, 13), (5, 20), (5, 20), (5, 21)]),
        ("ArrayList", [(51, 58), (47, 59), (47, 59), (55, 89), (55, 89)]),
        ("jdk.jfr.Event", [(11, 2)] * 5),
    ],
)
def test_jdk_classes_need_no_java(name, lengths):
    found = [entry["classes"][0] for entry in cli_json("klass", name, *(f"--vm={vm}" for vm in LTS))]
    assert [(each["vtable_length"], each["itable_length"]) for each in found] == lengths
    assert not any(each.get("estimated") for each in found)


def test_another_release_is_estimated():
    assert "java.util.ArrayList: instance klass (estimated)" in cli("klass", "ArrayList", "--vm", "23").stdout


def test_statics_lie_in_the_mirror():
    (entry,) = cli_json("klass", SAMPLES / "klass" / "Shapes$Polygon.class", "--vm", "17")
    (klass,) = entry["classes"]
    assert [(each["name"], each["offset"]) for each in klass["statics"]] == [("lock", 112), ("made", 116)]
    assert (klass["mirror_size"], klass["loader"]) == (120, "application")


def test_who_supplies_each_slot():
    def slots(name, vm="25"):
        vtable = one(f"klass.Shapes.{name}", vm, classpath=SAMPLES).vtable[5:]
        return {slot.name: (slot.supplied_by.partition("$")[2], slot.role, slot.abstract) for slot in vtable}

    default = {"describe": ("Shape", "default", False)}
    assert slots("Polygon") == {"corners": ("Polygon", "new", True), "area": ("Shape", "miranda", True), **default}
    assert slots("Square") == {**dict.fromkeys(("corners", "area"), ("Square", "override", False)), **default}
    assert slots("Square", "8")["check"] == ("Polygon", "inherited", False)


def test_conflicting_and_more_specific_defaults(tmp_path):
    write_type(tmp_path, "A", PUBLIC, flags=INTERFACE)
    write_type(tmp_path, "B", PUBLIC, flags=INTERFACE)
    write_type(tmp_path, "SubA", PUBLIC, flags=INTERFACE, interfaces=["A"])
    write_type(tmp_path, "Abstracted", PUBLIC_ABSTRACT, flags=INTERFACE, interfaces=["A"])
    for interfaces, expected in [
        (["A", "B"], (None, "conflict")),
        (["A", "SubA"], ("SubA", "default")),
        (["A", "Abstracted"], ("Abstracted", "miranda")),
        (["B", "Abstracted"], ("B", "default")),
    ]:
        write_type(tmp_path, "C", interfaces=interfaces)
        klass = one("C", classpath=tmp_path)
        slots = [klass.vtable[-1], *(slot for entry in klass.itable for slot in entry.methods)]
        assert {(slot.supplied_by, slot.role) for slot in slots} == {expected}


def test_a_package_private_method_is_overridden_only_by_way_of_its_package(tmp_path):
    write_type(tmp_path, "a.Base", PACKAGE_PRIVATE)
    write_type(tmp_path, "a.Widener", PUBLIC, superclass="a.Base")
    write_type(tmp_path, "b.Stranger", PUBLIC, superclass="a.Base")
    write_type(tmp_path, "b.Heir", PUBLIC, superclass="a.Widener")
    assert [slot.supplied_by for slot in one("b.Stranger", classpath=tmp_path).vtable[5:]] == ["a.Base", "b.Stranger"]
    assert [slot.supplied_by for slot in one("b.Heir", classpath=tmp_path).vtable[5:]] == ["b.Heir"]


@pytest.mark.parametrize("vm", ["8", "25"])
def test_the_listed_slots_make_up_the_lengths(tmp_path, vm):
    (result,) = li.klass(hierarchies.as_jar(tmp_path / "a.jar", hierarchies.random_dispatch(2, 500)), vm, tables=True)
    assert len(result.classes) == 500
    for each in result.classes:
        assert len(each.vtable) == each.vtable_length
        assert sum(2 + len(entry.methods) for entry in each.itable) + 2 * (not each.interface) == each.itable_length


def test_kinds():
    kinds = {
        "Object": "instance",
        "Class": "mirror",
        "Reference": "instance",
        "WeakReference": "reference",
        "URLClassLoader": "class loader",
        "int[]": "primitive array",
        "int[][]": "object array",
        "String[3]": "object array",
    }
    assert [each.kind for each in li.klass(list(kinds))[0].classes] == list(kinds.values())


def test_loaders_and_sources():
    def origin(name, vm):
        return one(name, vm).loader, one(name, vm).source

    assert origin("String", "8") == ("boot", "rt.jar")
    assert origin("com.sun.nio.zipfs.ZipPath", "8") == ("extension", "zipfs.jar")
    for vm in LTS[1:]:
        assert origin("String", vm) == ("boot", "java.base")
        assert origin("java.sql.Date", vm) == ("platform", "java.sql")
        assert origin("com.sun.tools.javac.Main", vm) == ("application", "jdk.compiler")


def test_supers_of_arrays_and_deep_classes(tmp_path):
    array = one("java.lang.Number[][]")
    assert array.primary_supers == [f"java.lang.{each}" for each in ("Object", "Object[]", "Object[][]", "Number[][]")]
    assert array.secondary_supers[-2:] == ["java.io.Serializable[]", "java.io.Serializable[][]"]
    assert one("Runnable[]").primary_supers == ["java.lang.Object", "java.lang.Object[]"]
    for depth in range(1, 11):
        write_class(tmp_path, f"C{depth}", superclass=f"C{depth - 1}" if depth > 1 else "java.lang.Object")
    deep = one("C10", classpath=tmp_path)
    assert (deep.primary_supers[-1], deep.secondary_supers) == ("C7", ["C8", "C9"])


def test_the_collector_does_not_walk_the_referent():
    assert [block.fields for block in one("WeakReference", "8").reference_map] == [["queue"]]
    assert [block.fields for block in one("WeakReference", "17").reference_map] == [["queue", "next"]]


def test_a_folder_is_summarised_unless_tables_are_asked_for():
    assert re.search(r"8 +6 +128 +2 +instance +klass.Shapes\$Polygon", cli("klass", SAMPLES / "klass").stdout)
    assert "vtable" not in cli_json("klass", SAMPLES / "klass")[0]["classes"][0]
    assert cli("klass", SAMPLES / "klass", "--tables").stdout.count("vtable: ") == 4


def test_broken_hierarchies_do_not_hide_the_rest(tmp_path):
    write_class(tmp_path, "Fine")
    write_class(tmp_path, "Lonely", interfaces=["Gone"])
    write_class(tmp_path, "Ping", flags=INTERFACE, interfaces=["Pong"])
    write_class(tmp_path, "Pong", flags=INTERFACE, interfaces=["Ping"])
    write_class(tmp_path, "Pretender", interfaces=["Fine"], flags=ABSTRACT)
    (entry,) = cli_json("klass", tmp_path, status=2)
    assert [each["name"] for each in entry["classes"]] == ["Fine"]
    assert entry["unresolved"] == [{"name": "Lonely", "missing": "Gone"}]
    message = failure("klass", tmp_path)
    for cause in ("Lonely: its interface Gone is not on", "form a cycle", "Fine, which is no interface"):
        assert cause in message


def test_a_tower_of_interfaces(tmp_path):
    pool = Pool()
    tower = {"I0": class_file("I0", flags=INTERFACE, methods=[method(pool, "m", flags=1, code=b"\xb1")], pool=pool)}
    tower |= {f"I{n}": class_file(f"I{n}", flags=INTERFACE, interfaces=[f"I{n - 1}"]) for n in range(1, 1100)}
    tower |= {name: class_file(name, interfaces=[top]) for name, top in (("Tall", "I990"), ("TooTall", "I1099"))}
    path = hierarchies.as_jar(tmp_path / "tower.jar", tower)
    assert one("Tall", classpath=path).itable_length == 2 + 2 * 991 + 1
    assert "more than 1,000 deep" in failure("klass", "TooTall", "-cp", path)


def test_only_hotspot():
    assert "models HotSpot only" in failure("klass", "String", "--vm", "openj9")


@pytest.mark.parametrize("vm", ["8", "25"])
def test_the_index_gives_what_the_java_home_gives(vm):
    paths = [jar("org.scala-lang:scala-library:2.13.15"), "ConcurrentSkipListMap", "javax.swing.JFrame"]
    (indexed,), (exact,) = li.klass(paths, vm), li.klass(paths, vm, java_home=java_home(vm))
    assert (indexed.complete, len(indexed.classes)) == (True, 2891)
    assert indexed.classes == exact.classes


def test_what_is_kept_between_classes_changes_nothing(monkeypatch):
    (usual,) = li.klass(SAMPLES, "17", tables=True)
    monkeypatch.setattr("layoutinspect.inspection.klass.describe._MOST_METHODS_KEPT", 0)
    assert li.klass(SAMPLES, "17", tables=True)[0].classes == usual.classes
