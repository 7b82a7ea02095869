"""Value classes, flat fields and flat arrays against what JDK 28 prints of them."""

import random

import pytest

import layoutinspect as li
from layoutinspect.layout.engine import Layouts
from layoutinspect.layout.values import Premises
from layoutinspect.workspace import Workspace
from tests.support import values
from tests.support.hierarchies import as_jar
from tests.support.outside import ROOT, java_home, javac
from tests.support.values import PREVIEW


@pytest.fixture(scope="module")
def printer(tmp_path_factory):
    source = ROOT / "tests" / "support" / "PrintLayouts.java"
    return javac(28, [source], tmp_path_factory.mktemp("printer"), values.INTERNALS)


@pytest.mark.parametrize("vm", values.VMS)
def test_random_value_classes_and_holders(tmp_path, printer, vm):
    classes = values.random_values(seed=vm, count=1000)
    jar, names = as_jar(tmp_path / "values.jar", classes), [*classes, *values.JDK_VALUES]
    workspace = Workspace(jar, vm)
    layouts = Layouts(workspace.only_vm, workspace.classes(workspace.only_vm), Premises(loads_as_asked=True))
    assert values.ours(layouts, names) == values.real_layouts(vm, printer, jar, names)


def test_verify_follows_the_order_of_loading(tmp_path):
    jar = as_jar(tmp_path / "values.jar", values.random_values(seed=1, count=1000))
    (result,) = li.verify(jar, PREVIEW, java_home=java_home(28))
    assert (result.checked, result.mismatches[:5], result.complete) == (1000, [], True)


def random_sources(seed, count):
    """Records and classes, with VALUE where the modifier may go. Those named V are the ones to get it."""
    rng, names, sources = random.Random(seed), [], []
    plain = [*("byte", "short", "int", "long", "boolean", "String"), *values.JDK_VALUES]
    for number in range(count):
        held = [each for each in names if each.startswith("V")][-8:]
        types = [
            rng.choice(held if held and rng.random() < 0.4 else plain) for _ in range(rng.choice([0, 1, 2, 2, 3, 5]))
        ]
        fields = [f"{each} f{at}" for at, each in enumerate(types)]
        names.append(name := rng.choice("VVVRC") + str(number))
        if name.startswith("C"):
            sources.append(f"class {name} {{ {''.join(f'{each}; ' for each in fields)} }}")
        else:
            sources.append(f"{'VALUE ' if name.startswith('V') else ''}record {name}({', '.join(fields)}) {{}}")
    return names, "\n".join(sources)


def test_plain_records_taken_as_values_equal_the_same_sources_declared_so(tmp_path, printer):
    names, text = random_sources(seed=1, count=80)
    for folder, modifier, options in (
        ("old", "", ["--release", "21"]),
        ("new", "value", ["--release=28", "--enable-preview"]),
    ):
        (tmp_path / f"{folder}.java").write_text(text.replace("VALUE", modifier))
        javac(28, [tmp_path / f"{folder}.java"], tmp_path / folder, *options)
    real = values.real_layouts(PREVIEW, printer, tmp_path / "new", names)
    as_if, compiled, plain = (
        Workspace(tmp_path / folder, PREVIEW, value=globs)
        for folder, globs in (("old", "V*"), ("new", ()), ("old", ()))
    )
    assert values.ours(as_if.layouts(as_if.only_vm), names) == real
    assert values.ours(compiled.layouts(compiled.only_vm), names) == real
    assert values.ours(plain.layouts(plain.only_vm), names) == values.real_layouts(
        PREVIEW, printer, tmp_path / "old", names
    )
