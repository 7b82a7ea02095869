"""Escape analysis on `samples/src/escape`, whose method names say what is true; and against C2 itself."""

import random
import subprocess
import sys
from collections import defaultdict

import pytest

import layoutinspect as li
from tests.support.assembler import member, method
from tests.support.classwriter import Pool, write_class
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import ROOT, SAMPLES, jar, java, java_home, javac

CATALOGUE, POINTS = SAMPLES / "escape" / "Catalogue.class", SAMPLES / "escape" / "Points.class"
VERDICTS = {"local": ("none", True), "kept": ("none", False), "passed": ("argument", False), "leak": ("global", False)}


def by_method(target, vm="25", **options):
    (result,) = li.escape(target, vm, **options)
    assert result.complete
    sites = defaultdict(list)
    for site in result.sites:
        sites[site.method].append(site)
    return sites


def assembled(root, body, **options):
    """The sites of a static method `m`. `body` gets the code that makes an Object, and the code that publishes one."""
    pool = Pool()
    constructor = member(pool, 10, "java.lang.Object", "<init>", "()V")
    new = b"\xbb" + pool.class_("java.lang.Object").to_bytes(2) + b"\x59\xb7" + constructor
    publish = b"\xb3" + member(pool, 9, "A", "sink", "Ljava/lang/Object;")
    return write_class(root, "A", methods=[method(pool, "m", code=body(new, publish), **options)], pool=pool)


@pytest.mark.parametrize("with_jdk", [False, True])
def test_the_catalogue(with_jdk):
    methods = by_method(CATALOGUE, java_home=java_home(25) if with_jdk else None)
    assert len(methods) > 80
    for name, sites in methods.items():
        (expected,) = (verdict for prefix, verdict in VERDICTS.items() if name.startswith(prefix))
        assert {(site.state, site.scalar_replaceable) for site in sites} == {expected}, name


@pytest.mark.parametrize("vm", ["8", "11", "17", "21", "25", "25 -XX:+UseCompactObjectHeaders"])
def test_against_c2(tmp_path, vm):
    measured, methods = allocated_bytes(tmp_path, vm), by_method(CATALOGUE, vm)
    assert all(measured[name] > 0.5 for name in methods if name.startswith(("leak", "passed")))
    replaced = {name: sites for name, sites in methods.items() if any(site.scalar_replaceable for site in sites)}
    wrong = [
        name
        for name, sites in replaced.items()
        if measured[name] > 0.5 + sum(site.size for site in sites if not site.scalar_replaceable)
    ]
    assert len(replaced) >= 40
    assert wrong == (["localNestedTwice"] if vm == "17" else [])
    assert round(measured["leakStatic"]) == methods["leakStatic"][0].size


@pytest.mark.parametrize("flag", ["-XX:-DoEscapeAnalysis", "-XX:-EliminateAllocations"])
def test_c2_allocates_when_told_to(tmp_path, flag):
    vm = f"11 {flag}"  # later releases also drop an allocation that nothing uses, without escape analysis
    (site,) = by_method(CATALOGUE, vm)["localPoint"]
    assert (site.scalar_replaceable, site.size) == (False, round(allocated_bytes(tmp_path, vm)["localPoint"]))


def allocated_bytes(folder, vm):
    javac(8, [ROOT / "tests" / "support" / "Allocations.java"], folder)
    alone = [f"-XX:CompileCommand=dontinline,escape.Catalogue::{prefix}*" for prefix in VERDICTS]
    flags = ["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=quiet", *alone]
    lines = java(vm, *flags, "-cp", f"{folder}:{SAMPLES}", "Allocations", "escape.Catalogue").splitlines()
    return {name: float(size) for name, size in map(str.split, lines)}


def test_json():
    local, cached, indexed, printed = cli_json("escape", POINTS)[0]["sites"]
    assert local == {
        "class": "escape.Points",
        "method": "local",
        "descriptor": "(II)I",
        "bci": 0,
        "line": 27,
        "type": "escape.Points$Point",
        "state": "none",
        "reason": "it stays within `local` and its callees",
        "assumed": False,
        "size": 24,
        "scalar_replaceable": True,
        "scalars": [{"name": "x", "type": "int"}, {"name": "y", "type": "int"}],
        "obstacle": None,
        "elidable_locks": ["`sum`, line 14 (called from line 27)"],
    }
    assert cached["reason"] == "stored in `Points$Cache.last` by `put`, line 22 (called from line 31)"
    assert (indexed["type"], indexed["obstacle"]) == ("int[]", "indexed with a variable by `indexed`, line 36")
    assert (cached["assumed"], printed["assumed"], printed["state"]) == (False, True, "global")


def test_text_says_what_it_is_worth():
    text = cli("escape", POINTS, "--state", "global").stdout
    assert "not a promise" in text
    assert "give --java-home" in text
    assert ("Points.cached" in text, "Points.local" in text) == (True, False)


@pytest.mark.parametrize(
    ("flags", "replaced", "elided"),
    [
        ("-XX:-DoEscapeAnalysis", False, False),
        ("-XX:-DoEscapeAnalysis -XX:+DoEscapeAnalysis", True, True),
        ("-XX:-EliminateAllocations", False, True),
        ("-XX:-EliminateLocks", True, False),
        ("-Xint", False, False),
        ("-XX:TieredStopAtLevel=1", False, False),
        ("-XX:FreqInlineSize=5", False, False),
        ("-XX:-EliminateNestedLocks -XX:+PrintCompilation -XX:MaxInlineSize=70", True, True),
    ],
)
def test_flags(flags, replaced, elided):
    (site,) = by_method(POINTS, f"21 {flags}")["local"]
    assert (site.scalar_replaceable, bool(site.elidable_locks)) == (replaced, elided)


def test_a_misspelt_flag_is_named():
    assert "did you mean DoEscapeAnalysis?" in failure("escape", POINTS, "--vm", "21 -XX:-DoEscapeAnalisys")


def test_a_missing_callee_is_an_escape(tmp_path):
    (tmp_path / POINTS.name).write_bytes(POINTS.read_bytes())
    (result,) = li.escape(tmp_path / POINTS.name)
    assert (result.sites[0].state, result.sites[0].assumed) == ("global", True)
    assert "escape.Points$Point" in result.notes[-1]


def test_the_jdk_is_followed_with_a_java_home(tmp_path):
    source = tmp_path / "A.java"
    source.write_text("class A { int m(int n) { return new java.awt.Point(n, n).x; } }")
    classes = javac(17, [source], tmp_path / "classes")
    assert by_method(classes, "17")["m"][0].assumed
    assert by_method(classes, "17", java_home=java_home(17))["m"][0].scalar_replaceable


REPEATED = """
class A {
    static Object sink;
    static void leakAt(Object[] pair, int at) { sink = pair[at]; }
    static Object[] box(Object o, int n) { Object[] box = {o}; return box[n] == null ? box : box; }
    static void again(Object o) { recursive(o); }
    static void indices() {
        leakAt(new Object[] {new int[1], new long[1]}, 0);
        leakAt(new Object[] {new int[1], new long[1]}, 1);
        leakAt(new Object[] {new int[1], new long[1]}, 1);
        sink = new A();
    }
    static void boxes(int n) {
        sink = box(new int[1], n);
        sink = box(new int[1], n);
        box(new int[1], n);
        sink = new A();
    }
    static void plain() { again(new int[1]); sink = new A(); }
    static void recursive(Object o) { again(new int[1]); sink = new A(); }
}
"""


def test_a_repeated_call_is_judged_as_if_it_were_the_only_one(tmp_path):
    (source := tmp_path / "A.java").write_text(REPEATED)
    methods = by_method(javac(17, [source], tmp_path / "classes"))
    leaked = [site.type for site in methods["indices"] if site.state == "global"]
    assert leaked == ["int[]", "long[]", "long[]", "A"]
    first, second, kept, _ = methods["boxes"]
    assert second.reason == first.reason.replace(f"line {first.line}", f"line {second.line}") != first.reason
    assert (kept.state, "indexed with a variable" in kept.obstacle) == ("none", True)
    assert [methods[name][0].assumed for name in ("plain", "recursive")] == [False, True]


def test_what_is_kept_between_classes_changes_no_verdict(monkeypatch):
    library = jar("com.google.code.gson:gson:2.11.0")
    (usual,) = li.escape(library)
    monkeypatch.setattr("layoutinspect.escapes.program._MOST_BYTES_KEPT", 0)
    monkeypatch.setattr("layoutinspect.escapes.replay._LARGEST_SHAPE", 0)
    assert li.escape(library)[0].sites == usual.sites


def test_jdk_classes_and_arrays_have_no_code_to_show():
    assert "--java-home" in failure("escape", "java.util.HashMap")
    assert "an array has no code" in failure("escape", "int[3]")


def test_subroutines(tmp_path):
    # The subroutine copies the object to the variable that is published after it returns.
    path = assembled(tmp_path, lambda new, publish: new + b"\x4b\xa8\0\x08\x2b" + publish + b"\xb1\x4d\x2a\x4c\xa9\2")
    assert by_method(path)["m"][0].reason == "stored in `A.sink` by `m`, bci 12"


def test_a_huge_method_is_never_compiled(tmp_path):
    (site,) = by_method(assembled(tmp_path, lambda new, _: new + bytes(8000) + b"\xb1"))["m"]
    assert (site.state, site.scalar_replaceable) == ("none", False)


def test_too_complex_a_method_counts_as_escaping(tmp_path):
    path = assembled(tmp_path, lambda new, _: new + b"\xa7\0\3" * 20_000 + b"\xb1", max_locals=65535)
    assert by_method(path)["m"][0].reason == "its method is too complex to follow"


def test_a_long_chain_of_calls_counts_as_escaping(tmp_path):
    pool, descriptor = Pool(), "(Ljava/lang/Object;)V"
    calls = [b"\xb8" + member(pool, 10, "A", f"m{n}", descriptor) for n in range(31)]
    chain = [method(pool, f"m{n}", descriptor, code=(b"\x2a" + calls[n + 1]) * 3 + b"\xb1") for n in range(30)]
    root = method(pool, "m", code=b"\x04\xbc\x0a" + calls[0] + b"\xb1")
    (site,) = by_method(write_class(tmp_path, "A", methods=[root, *chain], pool=pool))["m"]
    assert site.assumed
    assert "more than 9 calls deep" in site.reason


def test_bad_code_is_named(tmp_path):
    message = failure("escape", assembled(tmp_path, lambda new, publish: new + publish * 2 + b"\xb1"))
    assert "A.m: corrupt class file: code misuses its stack" in message


def test_mutated_classes_never_crash(tmp_path):
    rng, refused = random.Random(1), 0
    (tmp_path / "escape").mkdir()
    for _ in range(150):
        original = rng.choice([CATALOGUE, CATALOGUE.with_name("Catalogue$P.class")])
        data = bytearray(original.read_bytes())
        for _ in range(3):
            data[rng.randrange(len(data) // 3, len(data))] = rng.randrange(256)
        (mutant := tmp_path / "escape" / "Mutant.class").write_bytes(data)
        (result,) = li.escape([mutant, "escape.Catalogue"], classpath=SAMPLES)
        li.klass(mutant, classpath=SAMPLES)
        refused += not result.complete
    assert 0 < refused < 150


def test_the_same_input_gives_the_same_bytes():
    command = [sys.executable, "-m", "layoutinspect", "escape", SAMPLES, "--format", "json"]
    assert subprocess.check_output(command) == subprocess.check_output(command)


@pytest.mark.parametrize("library", ["com.google.guava:guava:33.4.0-jre", "org.scala-lang:scala-library:2.13.15"])
def test_whole_libraries(library):
    (result,) = li.escape(jar(library))
    assert result.complete
    assert len(result.sites) > 4000
    assert any(site.scalar_replaceable for site in result.sites)
