"""The HTML report, in headless Chromium."""

import os

import pytest

from tests.support.builds import COMPACT, HOSTILE_NAMES, PAIR, build, histogram
from tests.support.classwriter import F
from tests.support.cli import cli
from tests.support.outside import program

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--window-size=1400,900"]
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS + OFFLINE + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def page(browser, tmp_path):
    def show(classes, *arguments, status=0):
        cli("report", build(tmp_path / "app.jar", classes), *arguments, "-o", tmp_path / "page.html", status=status)
        browser.get((tmp_path / "page.html").as_uri())

    yield show
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def texts(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
    )


def click(browser, selector):
    browser.find_element("css selector", selector).click()


def test_search_sort_and_switch_among_20000_classes(browser, page):
    filler = {f"bulk.C{number:05}": ["I x"] for number in range(20_000)}
    page(filler | {"a.Pair": PAIR, "a.Big": ["J x", "J y", "I z"]}, "--vm", "17", "--vm", COMPACT)
    assert texts(browser, "#matches") == ["20,002 of 20,002 classes"]
    assert texts(browser, "#rows td:last-child")[:3] == ["a.Big", "a.Pair", "bulk.C00000"]
    assert len(texts(browser, "#rows tr")) == 200
    browser.execute_script("document.getElementById('more').click()")
    assert texts(browser, "#rows td:last-child")[399] == "bulk.C00397"

    click(browser, "[data-key=saving] button")
    assert texts(browser, "#rows tr:first-child td") == ["24", "4", "8", "a.Pair"]
    for _ in range(2):
        click(browser, "[data-key=name] button")
    assert texts(browser, "#rows td:last-child")[0] == "bulk.C19999"

    browser.find_element("id", "search").send_keys("A.*PAIR")
    assert texts(browser, "#rows td:last-child") == ["a.Pair"]
    assert texts(browser, ".cell > :first-child") == ["mark", "class", "left", "right", "tail"]
    assert texts(browser, "#advice") == ["It would be 16 bytes if you drop one of left and right."]
    click(browser, "#vm option:last-child")
    assert texts(browser, "#rows td") == ["16", "0", "8", "a.Pair"]
    assert texts(browser, ".cell > :first-child")[1:] == ["left", "right"]
    left, right = (cell.rect for cell in browser.find_elements("css selector", ".cell.field"))
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"]


def test_counts_groups_and_failures(browser, page, tmp_path):
    rows = ("[B (java.base@25)", 10, 8000), ("a.Pair", 100, 2400), ("a.Orphan", 1, 16)
    (tmp_path / "counts.txt").write_text(histogram(*rows))
    classes = {"a.Pair": PAIR, "a.Orphan": {"superclass": "Gone"}}
    page(classes, "--counts", tmp_path / "counts.txt", "--group-by", "package", "--vm", COMPACT, status=2)
    assert texts(browser, "header > :first-child")[0].startswith("PARTIAL: a.Orphan")
    assert texts(browser, "#rows tr:first-child td") == ["10", "-", "7,920 to 8,000", "-", "byte[] (estimated)"]
    assert texts(browser, "#rows tr:nth-child(2) td") == ["100", "16", "1,600", "0", "a.Pair"]
    assert texts(browser, "#groups tr:last-child td") == ["2", "101", "1,608 to 1,616", "0", "a (estimated)"]
    assert texts(browser, "#failures li") == ["a.Orphan: its superclass Gone is not on the class path"]
    click(browser, "#rows tr:nth-child(2)")
    assert texts(browser, "h2") == ["a.Pair"]


def test_hostile_names_stay_text(browser, page):
    closing = "</script><script>document['title']='hit'</script>"
    page({name: [F(closing, "J"), F(name, "J")] for name in HOSTILE_NAMES})
    names = texts(browser, "#rows td:last-child")
    assert len(names) == len(HOSTILE_NAMES)
    assert set(names) >= {name for name in HOSTILE_NAMES if name.isprintable()}
    assert closing in texts(browser, ".cell b")
    assert (browser.title, texts(browser, "img"), len(texts(browser, "script"))) == ("Object sizes", [], 2)
