from itertools import islice

import msgspec
import pytest

import layoutinspect as li
from layoutinspect.classfile.shape import ACC_STRICT_INIT, ClassShape
from layoutinspect.classpath.build_index import rows_of
from layoutinspect.classpath.jdk import INDEXED_RELEASES, SHAPES, IndexSource, JavaHome
from layoutinspect.classpath.linkage import LINKAGES
from layoutinspect.classpath.shared_table import INDEX_FOLDER
from layoutinspect.workspace import Workspace
from tests.support.classwriter import write_class
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import java_home, run

decode = msgspec.json.Decoder(ClassShape | None).decode
MOVING_BUILDS = (26, 27, 28)
"""`get-jvms` installs their latest update, which may not be the one that was indexed."""


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("Thread", [376, 368, 368, 120, 112, 112, 112, 112]),
        ("ClassLoader", [72, 88, 80, 80, 80, 80, 80, 80]),
        ("Throwable", [32, 40, 40, 40, 40, 40, 32, 32]),
    ],
)
def test_jdk_classes_need_no_java(name, sizes):
    assert [li.layout_of(name, str(release)).size for release in INDEXED_RELEASES] == sizes


def test_another_release_is_estimated_where_jdk_fields_are_inherited(tmp_path):
    write_class(tmp_path, "Plain", ["I x"])
    write_class(tmp_path, "Worker", ["I x"], "java.lang.Thread")
    write_class(tmp_path, "WorkerChild", [], "Worker")
    assert [each.estimated for each in li.report(tmp_path, "23")[0].classes] == [False, True, True]
    assert not any(each.estimated for each in li.report(tmp_path, "21")[0].classes)
    assert "(estimated)" in cli("show", tmp_path / "Worker.class", "--vm", "23").stdout


@pytest.mark.parametrize("release", INDEXED_RELEASES)
def test_the_index_is_that_of_the_real_jdk(release):
    rows = list(islice(rows_of(JavaHome(java_home(release))), 8000 if release in MOVING_BUILDS else None))
    differing = [
        key
        for key, shape, linkage in rows
        if decode(shape) != decode(SHAPES.row(key, release) or b"null")
        or linkage != bytes(LINKAGES.row(key, release) or b"")
    ]
    if release in MOVING_BUILDS:
        assert len(differing) < len(rows) / 10
    else:
        assert differing == []
        assert list(IndexSource(release).entries(release)) == [key for key, *_ in rows]


def test_the_indexes_stay_small():
    assert sum(path.stat().st_size for path in INDEX_FOLDER.iterdir()) < 12_000_000


@pytest.mark.parametrize("origin", ["index", "image", "jmod"])
def test_preview_variants_take_the_place_of_jdk_classes(origin):
    home = None if origin == "index" else java_home(28)
    targets = home / "jmods" / "java.base.jmod" if origin == "jmod" else ()
    workspace = Workspace(targets, ["28", "28 --enable-preview"], java_home=home if origin == "image" else None)
    plain, preview = map(workspace.classes, workspace.vms)
    assert not plain.find("java.lang.Integer").shape.is_value_class
    assert preview.find("java.lang.String").shape == plain.find("java.lang.String").shape
    shape = preview.find("java.time.LocalDateTime").shape
    assert shape.is_value_class
    assert "Ljava/time/LocalDate;" in shape.loadable_descriptors
    assert {field.name for field in shape.fields if field.flags & ACC_STRICT_INIT} == {"date", "time"}
    for classes in (plain, preview):
        assert classes.shadowed(()) == []
        assert not [name for name in classes.jdk_names() if name.startswith("META-INF")]


@pytest.mark.parametrize(("home", "vm"), [(8, "8"), (23, "23"), ("32bit", "17 -d32")])
def test_a_java_home_chooses_its_vm(home, vm):
    (entry,) = cli_json("show", "Thread", "--java-home", java_home(home))
    assert (entry["vm"], entry["classes"][0].get("estimated")) == (vm, None)
    assert entry["jdk"].endswith("from the Java home")


def test_a_java_home_of_another_release_is_not_used():
    (entry,) = cli_json("show", "Thread", "--java-home", java_home(21), "--vm", "8")
    assert entry["classes"][0]["size"] == 376
    assert "its classes are not used" in entry["notes"][0]


@pytest.mark.parametrize("compression", ["1", "2"])
def test_images_compressed_by_jlink(tmp_path, compression):
    home = java_home(17)
    run(home / "bin" / "jlink", "--add-modules", "java.base", f"--compress={compression}", "--output", tmp_path / "jre")
    (linked,), (plain,) = li.report(tmp_path / "jre"), li.report(home / "jmods" / "java.base.jmod", "17")
    by_name = {each.name: each for each in plain.classes}
    assert (linked.complete, plain.complete, plain.shadowed) == (True, True, [])
    # jlink generates the Holder classes of java.lang.invoke anew.
    shared = [each for each in linked.classes if each.name in by_name and not each.name.endswith("$Holder")]
    assert len(shared) > 6000
    assert shared == [by_name[each.name] for each in shared]


def test_bad_java_homes(tmp_path):
    assert "not a Java home" in failure("show", "String", "--java-home", tmp_path)
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "modules").write_bytes(b"\xda\xda\xfe\xca\0\0\1\0" + b"\x7f" * 40)
    assert "modules: truncated or corrupt" in failure("show", "String", "--java-home", tmp_path)
