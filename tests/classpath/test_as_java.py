"""Which copy of a class is found, held against the JVM where it can load the build."""

import pytest

import layoutinspect as li
from tests.support.classwriter import class_file, write_class, write_jar, zip_bytes
from tests.support.cli import cli_json

SMALL, LARGE = class_file("M", ["I x"]), class_file("M", ["I x", "J a", "J b"])
MANIFEST = "META-INF/MANIFEST.MF"


@pytest.mark.parametrize(
    ("manifest", "version", "size"),
    [
        ("Multi-Release: true\n", "11", 32),
        ("multi-release: TRUE\r\n", "8", 32),
        ("Multi-Release: true\n", "7", 16),
        ("Multi-Release: true\n", "011", 16),
        ("Multi-Release: true\n", "22", 16),
        ("Multi-Release: true \n", "11", 16),
        ("Multi-Release: true", "11", 16),
        ("\nName: M.class\nMulti-Release: true\n", "11", 16),
    ],
)
def test_versioned_classes(tmp_path, sizer, manifest, version, size):
    entries = {MANIFEST: f"Manifest-Version: 1.0\n{manifest}", "M.class": SMALL}
    jar = write_jar(tmp_path / "m.jar", entries | {f"META-INF/versions/{version}/M.class": LARGE})
    assert li.layout_of(jar, "21").size == sizer("M", [jar]) == size


def test_an_entry_named_like_a_folder(tmp_path, sizer):
    jar = write_jar(tmp_path / "m.jar", {"M.class/": LARGE})
    assert li.layout_of(jar, "21").size == sizer("M", [jar]) == 32


@pytest.mark.parametrize("url", ["near.jar", "FILE:near.jar", "file:{}/near.jar"])
def test_a_manifests_class_path_is_beside_the_real_jar_and_before_cp(tmp_path, url):
    real = tmp_path / "real"
    write_jar(real / "near.jar", {"M.class": LARGE})
    manifest = f"Class-Path: {url.format(real)}\n"
    write_jar(real / "app.jar", {MANIFEST: manifest, "Sub.class": class_file("Sub", [], "M")})
    (tmp_path / "app.jar").symlink_to(real / "app.jar")
    other = write_jar(tmp_path / "near.jar", {"M.class": SMALL})
    assert li.layout_of(tmp_path / "app.jar", classpath=other).size == 32


def test_an_exploded_spring_boot_jar_follows_its_index(tmp_path):
    write_class(tmp_path / "BOOT-INF/classes", "Sub", [], "M")
    write_jar(tmp_path / "BOOT-INF/lib/a.jar", {"M.class": SMALL})
    write_jar(tmp_path / "BOOT-INF/lib/z.jar", {"M.class": LARGE})
    (tmp_path / "BOOT-INF/classpath.idx").write_text('- "BOOT-INF/lib/z.jar"\n- "BOOT-INF/lib/a.jar"\n')
    assert {each.name: each.size for each in li.report(tmp_path)[0].classes} == {"M": 32, "Sub": 32}


def test_each_war_of_an_ear_has_its_own_class_path(tmp_path):
    wars = {
        f"{name}.war": zip_bytes(
            {
                f"WEB-INF/classes/{name}.class": class_file(name, [], "M"),
                "WEB-INF/lib/m.jar": zip_bytes({"M.class": base}),
            }
        )
        for name, base in (("One", SMALL), ("Two", LARGE))
    }
    sizes = {each.name: each.size for each in li.report(write_jar(tmp_path / "a.ear", wars))[0].classes}
    assert (sizes["One"], sizes["Two"]) == (16, 32)


@pytest.mark.parametrize("folder", ["target/classes", "build/classes/java/main", "core/build/classes/kotlin/main"])
def test_a_name_is_found_in_the_build_folder(tmp_path, monkeypatch, folder):
    write_class(tmp_path / folder, "com.acme.Point", ["I x", "I y"])
    monkeypatch.chdir(tmp_path)
    assert cli_json("show", "com.acme.Point")[0]["classes"][0]["size"] == 24
