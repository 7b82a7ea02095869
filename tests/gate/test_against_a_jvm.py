"""A passing build is changed at random. The gate must fail if the class that a real JVM loads has grown."""

import shutil
from itertools import permutations

from hypothesis import given, settings, strategies as st

import layoutinspect as li
from tests.support.classwriter import class_file, entry, write_jar, zip_bytes

MULTI_RELEASE = {"META-INF/MANIFEST.MF": b"Manifest-Version: 1.0\nMulti-Release: true\n"}
FIELDS = ["I key", "S weight"]
OLD_SIZE = 24


def pack(root, form, parts):
    """Writes the build. Gives its targets, and the same parts as jars for the JVM."""
    shutil.rmtree(root, ignore_errors=True)
    jars = [write_jar(root / "jvm" / f"app-1.{at}.jar", part) for at, part in enumerate(parts)]
    if form == "folders":
        for at, part in enumerate(parts):
            for name, data in part.items():
                (root / str(at) / name).parent.mkdir(parents=True, exist_ok=True)
                (root / str(at) / name).write_bytes(data)
        return [root / str(at) for at in range(len(parts))], jars
    if form == "war":
        libraries = {f"WEB-INF/lib/{at}.jar": zip_bytes(part) for at, part in enumerate(parts)}
        return [write_jar(root / "app.war", libraries)], jars
    return (jars if form == "jars" else [root / "jvm"]), jars


@settings(max_examples=250)
@given(
    form=st.sampled_from(["folders", "jars", "a folder of jars", "war"]),
    name=st.sampled_from(["com.acme.Node", "com.acme.Link", "com.acme.deep.Node", "com.acme.Map$Node", "org.x.Node"]),
    added=st.lists(st.sampled_from("BSIJ"), max_size=3),
    in_superclass=st.booleans(),
    place=st.sampled_from(["in place", "shadowing", "shadowed", 7, 9, 17, 21, 22]),
    honoured=st.booleans(),
)
def test_it_fails_exactly_when_the_loaded_class_has_grown(
    tmp_path_factory, sizer, form, name, added, in_superclass, place, honoured
):
    root = tmp_path_factory.mktemp("build")
    config = root / "layoutinspect.toml"
    config.write_text('vms = ["21"]\nbaseline = "b.json"\n[[rule]]\nclasses = "com.acme.*"\nmax-growth = 0\n')

    def classes(name, more=()):
        own, inherited = ([], more) if in_superclass else (more, [])
        return {
            entry(name): class_file(name, [*FIELDS, *own], "lib.Base"),
            "lib/Base.class": class_file("lib.Base", inherited),
            "com/acme/Other.class": class_file("com.acme.Other", ["J other"]),
        }

    targets, jars = pack(root / "build", form, [classes("com.acme.Node")])
    assert sizer("com.acme.Node", jars) == OLD_SIZE
    assert li.check(targets, config, update=True)[0].passed

    plain, changed = classes(name), classes(name, [f"{kind} added{at}" for at, kind in enumerate(added)])
    if isinstance(place, int):
        versioned = {f"META-INF/versions/{place}/{path}": data for path, data in changed.items()}
        parts = [(MULTI_RELEASE if honoured else {"META-INF/MANIFEST.MF": b"Created-By: x\n"}) | plain | versioned]
    else:
        parts = {"in place": [changed], "shadowing": [changed, plain], "shadowed": [plain, changed]}[place]
    targets, jars = pack(root / "build", form, parts)
    has_grown = any(sizer(name, order) > OLD_SIZE for order in permutations(jars))
    copies_differ = len(parts) > 1 and bool(added)
    assert li.check(targets, config)[0].passed == (not has_grown and not copies_differ)
