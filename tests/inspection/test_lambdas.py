"""Capturing lambdas, which have no class files, in `show`, `report`, `diff` and `check`."""

import json
import random

import pytest

import layoutinspect as li
from layoutinspect.classfile.reader import ClassFile
from tests.support.classwriter import write_jar
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import java, javac

TYPES = ["boolean", "byte", "char", "short", "int", "float", "long", "double", "String", "int[]", "Integer", "Long"]
PROBE = """
import java.lang.reflect.*;
public class Made {
    interface Marker {}
    static java.lang.instrument.Instrumentation sizes;
    public static void premain(String arguments, java.lang.instrument.Instrumentation given) { sizes = given; }
    static void print(String method, Object lambda) throws Exception {
        Field only = Class.forName("UNSAFE").getDeclaredField("theUnsafe");
        only.setAccessible(true);
        Object unsafe = only.get(null);
        StringBuilder line = new StringBuilder(method + " " + sizes.getObjectSize(lambda));
        for (Field each : lambda.getClass().getDeclaredFields()) {
            Object at = unsafe.getClass().getMethod("objectFieldOffset", Field.class).invoke(unsafe, each);
            line.append(" " + each.getName() + "=" + at);
        }
        System.out.println(line);
    }
    static void use(Object... all) {}
    void bound() {}
    METHODS
    public static void main(String[] arguments) throws Exception {
        Made made = new Made();
        print("bound", (Runnable) made::bound);
        CALLS
    }
}
"""


def generated(count, types, values):
    chance, methods, calls = random.Random(16), [], []
    for at in range(count):
        kinds = chance.choices(types, k=chance.randint(1, 9))
        used = [f"a{each}" for each in range(len(kinds))]
        parameters = ", ".join(map(" ".join, zip(kinds, used, strict=True)))
        cast = chance.choice(["Runnable", "Runnable & java.io.Serializable", "Runnable & Marker"])
        used += ["this"] * chance.randint(0, 1)
        chance.shuffle(used)
        methods.append(f"Object m{at}({parameters}) {{ return ({cast}) () -> use(0, {', '.join(used)}); }}")
        given = (values.get(kind) or (f"({kind}) 0" if kind.isalpha() and kind.islower() else "null") for kind in kinds)
        calls.append(f'print("m{at}", made.m{at}({", ".join(given)}));')
    return PROBE.replace("METHODS", "\n".join(methods)).replace("CALLS", "\n".join(calls))


@pytest.mark.parametrize(
    "vm",
    [
        "8",
        "8 -XX:-UseCompressedOops",
        "17",
        "17 -d32",
        "25",
        "25 -XX:+UseCompactObjectHeaders",
        "28",
        "28 --enable-preview",
    ],
)
def test_lambdas_are_laid_out_as_on_a_real_jvm(vm, tmp_path):
    release, has_values = int(vm.split()[0]), "preview" in vm
    text = generated(60, TYPES + ["Small", "Wide"] * has_values, {"boolean": "true"})
    text += "value record Small(short a, byte b) {} value record Wide(long a, long b) {}" * has_values
    (source := tmp_path / "Made.java").write_text(
        text.replace("UNSAFE", "sun.misc.Unsafe" if release == 8 else "jdk.internal.misc.Unsafe")
    )
    classes = javac(release, [source], tmp_path / "classes", *["--enable-preview", "-source", "28"] * has_values)
    agent = write_jar(tmp_path / "agent.jar", {"META-INF/MANIFEST.MF": b"Premain-Class: Made\n"})
    exports = ["--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED"] * (release > 8)
    printed = java(vm, *exports, f"-javaagent:{agent}", "-cp", classes, "Made")
    real = {method: (int(size), set(fields)) for method, size, *fields in map(str.split, printed.splitlines())}
    [report] = li.report(classes, vm)
    ours = {
        each.name.split("$")[3]: (each.size, {f"{field.name}={field.offset}" for field in each.fields})
        for each in report.classes
        if "$$Lambda" in each.name
    }
    assert len(real) == 61 == sum("$$Lambda" in each.name for each in report.classes)
    assert ours == real
    assert not report.caveats


SHOP = """package a;
public class Shop {
    void sell(int n, long p, long q, String s) {
        %s
        Runnable counted = () -> System.out.println(%s);
        Runnable named = () -> System.out.println(s + p + q);
        Runnable bare = () -> {};
    }
    void buy(double d) { %s }
}
"""
BUILDS = {
    "old": ("", "n", ""),
    "same method": ("Runnable first = () -> System.out.println(p + q + n + s);", "n", ""),
    "twin": ("Runnable first = () -> System.out.println(-n);", "n", ""),
    "other method": ("", "n", "Runnable first = () -> System.out.println(d);"),
    "grown": ("", "n + p", ""),
    "grown beside a new one": ("Runnable first = () -> System.out.println(s);", "n + p", ""),
}


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    root = tmp_path_factory.mktemp("builds")
    for name, parts in BUILDS.items():
        (root / "Shop.java").write_text(SHOP % parts)
        javac(17, [root / "Shop.java"], root / name)
    (root / "Shop.java").write_text(SHOP.replace("sell", "offer") % BUILDS["grown"])
    javac(17, [root / "Shop.java"], root / "grown and renamed")
    return root


def config(folder, limits, classes="a.*"):
    path = folder / "layoutinspect.toml"
    path.write_text(f'baseline = "base.json"\n[[rule]]\nclasses = "{classes}"\n{limits}\n')
    return path


@pytest.mark.parametrize("build", ["same method", "twin", "other method"])
def test_an_inserted_lambda_is_one_added_class(builds, build, tmp_path):
    [found] = li.diff(builds / "old", builds / build)
    assert (len(found.added), found.removed, found.changed, found.unchanged) == (1, [], [], 3)
    rules = config(tmp_path, "max-growth = 0")
    li.check(builds / "old", rules, update=True)
    [checked] = li.check(builds / build, rules)
    assert checked.passed
    assert not checked.gone


@pytest.mark.parametrize("build", ["grown", "grown beside a new one"])
def test_a_grown_capture_is_a_change_and_fails_the_gate(builds, build, tmp_path):
    [found] = li.diff(builds / "old", builds / build)
    assert [(each.old_size, each.new_size, len(each.fields)) for each in found.changed] == [(16, 24, 1)]
    assert not found.removed
    rules = config(tmp_path, "max-growth = 0")
    li.check(builds / "old", rules, update=True)
    assert "grew from 16 to 24" in cli("check", builds / build, "--config", rules, status=1).stdout


def test_neither_a_renamed_method_nor_a_second_copy_hides_a_grown_capture(builds, tmp_path):
    rules = config(tmp_path, "max-growth = 0")
    li.check(builds / "old", rules, update=True)
    assert "grew from 16 to 24" in cli("check", builds / "grown and renamed", "--config", rules, status=1).stdout
    assert (
        "only the one that ships" in cli("check", builds / "old", builds / "grown", "--config", rules, status=2).stdout
    )


def test_files_from_before_lambdas_fail_no_unchanged_build(builds, tmp_path):
    rules, saved = config(tmp_path, "max-growth = 0\nmax-size = 16"), tmp_path / "saved.json"
    (tmp_path / "base.json").write_text('{"schema": 1, "vms": [{"vm": "25"}], "classes": {"a.Shop": {"size": [16]}}}')
    [checked] = li.check(builds / "old", rules)
    assert checked.passed
    assert "predates lambdas" in checked.notes[-1]
    assert [each.size for each in li.check(builds / "old", rules, update=True)[0].violations] == [32]

    document = json.loads(cli("report", builds / "old", "--format", "json").stdout)
    document["vms"][0]["classes"] = [each for each in document["vms"][0]["classes"] if each["name"] == "a.Shop"]
    saved.write_text(json.dumps(document))
    assert len(li.diff(saved, builds / "old")[0].added) == 2
    del document["lambdas"]
    saved.write_text(json.dumps(document))
    [found] = li.diff(saved, builds / "old")
    assert (found.added, found.unchanged) == ([], 1)


def test_other_limits_hold_only_for_lambdas_that_are_named(builds, tmp_path):
    assert li.check(builds / "old", config(tmp_path, "size = 16"), update=True)[0].passed
    assert len(li.check(builds / "old", config(tmp_path, "size = 16", "a.Shop$$Lambda*"))[0].violations) == 1


def test_show_lists_lambdas_and_takes_their_names(builds):
    def shown(*arguments):
        return cli_json("show", *arguments)[0]["classes"]

    old = builds / "old"
    host, *lambdas = shown(old / "a" / "Shop.class")
    assert (host["name"], len(lambdas)) == ("a.Shop", 2)
    assert shown(lambdas[1]["name"], "-cp", old) == [lambdas[1]]
    assert shown("Shop$$Lambda", "-cp", old) == shown("a.Shop$$Lambda$sell", "-cp", old) == lambdas
    assert "2 capturing lambdas: show 'a.Shop$$Lambda'" in cli("show", "a.Shop", "-cp", old).stdout
    assert len(shown(old / "a" / "Shop.class", "--add", "int more")) == 1
    assert lambdas[0]["name"] in failure("show", "a.Shop$$Lambda$14", "-cp", old)


def test_damaged_bootstrap_methods_hide_no_class(builds, tmp_path):
    data = (builds / "old" / "a" / "Shop.class").read_bytes()
    table = ClassFile(data).attribute("BootstrapMethods")
    for damaged in (b"\xff\xff" + table[2:], b"\0\0" + table[2:], table[:2] + b"\0\1" + table[4:]):
        (tmp_path / "Shop.class").write_bytes(data.replace(table, damaged))
        [report] = cli_json("report", tmp_path, status=2)
        assert [each["name"] for each in report["classes"]] == ["a.Shop"]
        assert ["its lambdas cannot be read" in each["cause"] for each in report["errors"]] == [True]
