"""The HTML pages, in one session of Chromium, which is light, and one of Firefox, which is dark."""

import re
import zlib
from base64 import b64decode
from functools import cache
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.render.browsers import started
from tests.support.builds import COMPACT, HOSTILE_NAMES, PAIR, build, histogram
from tests.support.classwriter import F
from tests.support.cli import cli
from tests.support.hprofwriter import Hprof

TAB, ENTER, ESCAPE, DOWN = "\ue004", "\ue007", "\ue00c", "\ue015"
VALUES = "28 --enable-preview"
LONG = "com.acme.a.rather.deep.tree.of.packages.AnAbstractSingletonProxyFactoryBeanWithNoPlaceToBreak"
CLOSING = "</script><script>document['title']='hit'</script>"
CLASSES = {
    "a.Pair": PAIR,
    "a.Big": ["J x", "J y", "I z"],
    "a.Outer$Inner": ["Z aFlagWithAVeryLongNameThatFitsInNoCellOfAByteMap", "J wide"],
    LONG: [F("next", f"L{LONG.replace('.', '/')};")],
    "a.Orphan": {"superclass": "lib.Gone"},
}
COUNTS = ("[B (java.base@25)", 10, 8_000_000_000), ("a.Pair", 100, 2400), ("a.Orphan", 1, 16)
CHECKS = Path(__file__).with_name("checks.js").read_text("utf-8")


def dump(path):
    pytest.importorskip("numba", reason="needs the extra [heapdump]")
    heap = Hprof()
    item = heap.define("a/Shop$Item", "L payload", "Z sold")
    items = [heap.instance(item, heap.string("hunter2" * 40), 0) for _ in range(50)]
    items += (heap.instance(heap.define(name)) for name in ("a/<img src=x>", LONG.replace(".", "/")))
    heap.define("a/App", statics=[("L items", heap.references(heap.define("[Ljava/lang/Object;", boot=True), items))])
    return heap.save(path)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """Each is written once, for both browsers."""
    folder = tmp_path_factory.mktemp("pages")
    app, counts = build(folder / "app.jar", CLASSES), folder / "counts.txt"
    counts.write_text(histogram(*COUNTS))
    heap = cache(lambda: dump(folder / "app.hprof"))
    commands = {
        "report": lambda: ("report", app, "--vm", "17", "--vm", COMPACT, "--vm", "17 -Xmx40g"),
        "counts": lambda: ("report", app, "--counts", counts, "--group-by", "package", "--vm", "25", "--vm", COMPACT),
        "many": lambda: ("report", build(folder / "many.jar", {f"bulk.C{at:04}": ["I x"] for at in range(2000)})),
        "values": lambda: ("report", "java.time.LocalDateTime", "int[5]", "--vm", VALUES, "--no-advice"),
        "hostile": lambda: (
            "report",
            build(folder / "x.jar", {name: [F(CLOSING, "J"), F(name, "J")] for name in HOSTILE_NAMES}),
        ),
        "heap": lambda: ("heapdump", "report", heap(), "--top", "3"),
        "estimates": lambda: ("heapdump", "estimates", heap(), "--vm", "-Xmx40g", "--vm", COMPACT),
        "retained": lambda: ("heapdump", "retained", heap()),
        "duplicates": lambda: ("heapdump", "duplicates", heap(), "--values"),
        "show": lambda: ("show", LONG, "-cp", app, "--vm", "all"),
        "simulate": lambda: ("simulate", "Object", "--count", "200"),
    }

    @cache
    def page(name):
        cli(*commands[name](), "-o", folder / f"{name}.html", status=2 if name in ("report", "counts") else 0)
        return folder / f"{name}.html"

    return page


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def session(request):
    with started(request.param, is_dark=request.param == "firefox") as browser:
        yield browser


@pytest.fixture
def browser(session):
    session.resize(1200)
    yield session
    assert session.run("return performance.getEntriesByType('resource').length") == 0
    errors, session.errors[:] = list(session.errors), []
    assert errors == []


def state(browser):
    return dict(parse_qsl(urlsplit(browser.driver.current_url).fragment))


def view(browser):
    controls = browser.run("return [...document.querySelectorAll('input, select')].map(each => each.value)")
    return controls, browser.rows(".listing"), browser.texts("[aria-sort]"), browser.texts("dialog h2, dialog p")


def names(browser):
    return browser.texts(".listing a")


@pytest.mark.parametrize(
    ("page", "word", "column", "name"),
    [("report", "a.", "saving", "a.Pair"), ("heap", "shop", "count", "a.Shop$Item")],
)
def test_a_link_a_reload_and_back_restore_the_view(browser, pages, page, word, column, name):
    browser.open(pages(page))
    steps = [
        lambda: (browser.click("#search"), browser.press(word)),
        lambda: browser.click(f"th [value={column}]"),
        lambda: browser.click("#controls option:nth-child(2)"),
        lambda: browser.click(f"a[data-class='{name}']"),
    ]
    views = [view(browser)]
    for step in steps:
        step()
        views.append(view(browser))
        assert views[-1] not in views[:-1]
    assert state(browser) == {"search": word, "sort": column, "vm": COMPACT, "class": name}
    link = "#" + urlsplit(browser.driver.current_url).fragment
    browser.driver.refresh()
    browser.wait_until_drawn()
    assert view(browser) == views[-1]
    browser.driver.get("about:blank")
    for earlier in reversed(views):
        browser.driver.back()
        browser.wait(lambda earlier=earlier: view(browser) == earlier)
    browser.open(pages(page), link)
    assert view(browser) == views[-1]


def test_a_stale_link_says_so_and_shows_the_rest(browser, pages):
    browser.open(pages("report"))
    usual = view(browser)
    browser.open(pages("report"), "#class=<b>a.Gone&vm=9&sort=age&%zz=%")
    assert view(browser) == usual
    assert browser.texts("#stale") == [
        'The link asks for the VM "9" and the column "age" and the class "<b>a.Gone", which this page does not have.'
    ]
    browser.click("th [value=lost]")
    assert (state(browser).keys() & {"class", "vm"}, browser.texts("#stale")) == (set(), [])
    browser.open(pages("report"), "#class=a.Pair&vm=9")
    assert browser.texts("dialog #stale") != []


def test_the_missing_jar_and_the_totals_come_first(browser, pages):
    browser.open(pages("report"))
    assert browser.driver.title == "Object sizes of app.jar"
    assert browser.texts("main p")[:4] == [
        "PARTIAL: 1 class is left out, and listed at the foot of the page."
        " Add the jars or folders that hold lib.Gone with -cp.",
        "4 classes, and 0 interfaces. 1 more could not be laid out.",
        "On VM 17 the sizes add up to 96 bytes (partial), of which 7 are lost.",
        f"VM {COMPACT} saves 8 bytes (8.3%; partial) over VM 17.",
    ]
    assert [row[1:] for row in browser.rows("main > table")] == [
        ["8", "8.3%", COMPACT],
        ["0", "0.0%", "17"],
        ["-16", "-16.7%", "17 -Xmx40g"],
    ]
    assert browser.rows(".listing")[-1] == ["a.Orphan: its superclass lib.Gone is not on the class path"]


def test_counts_and_groups(browser, pages):
    browser.open(pages("counts"), f"#vm={COMPACT.replace('+', '%2B')}&sort=-bytes")
    rows = browser.rows(".listing")
    assert ["10", "-", "7,999,999,920 to 8,000,000,000", "-", "0 to 80", "byte[] (estimated)", "(arrays)"] in rows
    assert ["100", "16", "1,600", "0", "800", "a.Pair", "app.jar"] in rows
    assert rows[1][-1] == "a (estimated)"
    assert names(browser)[-2:] == ["a.Pair", "byte[] (estimated)"]


def test_the_heap_has_its_totals_first_and_its_estimates_ranked(browser, pages):
    browser.open(pages("heap"))
    assert browser.driver.title == "The heap of app.hprof"
    first = browser.texts("main > h1 ~ :not(.caveat)")[0]
    assert re.match(r"(?s)[0-9,]+ bytes .* are live.*together save.*saves most", first)
    assert len(names(browser)) == 3
    for page in ("heap", "estimates"):
        browser.open(pages(page))
        totals = [int(row[0].replace(",", "")) for row in browser.rows("main > table")]
        assert totals[0] < totals[-1]
        assert totals == sorted(totals)


@pytest.mark.parametrize(
    ("page", "name", "vm"),
    [("report", "a.Outer$Inner", "17"), ("values", "java.time.LocalDateTime", VALUES)],
)
def test_an_opened_class_has_all_that_show_prints(browser, pages, page, name, vm):
    browser.open(pages(page), f"#class={name.replace('$', '.')}")
    shown = cli("show", name, "--vm", vm, "-cp", pages(page).with_name("app.jar")).stdout
    table, summary = shown.split("--\n")[1].split("\n\n")
    assert [" ".join(row).split() for row in browser.rows("dialog")] == [row.split() for row in table.splitlines()]
    assert ("flat" if page == "values" else "aligns wide to 8 bytes") in table
    assert set(summary.splitlines()) <= set(browser.texts("dialog p"))
    assert browser.texts("#opened") == [name]


def test_an_array_opens(browser, pages):
    browser.open(pages("values"), "#class=int[]")
    assert ["12", "20", "int", "5 elements"] in browser.rows("dialog")


def test_a_class_of_a_dump_opens_to_its_layout_on_the_chosen_vm(browser, pages):
    browser.open(pages("heap"), "#class=a.Shop.Item")
    assert browser.rows("dialog")[2:] == [
        ["12", "1", "boolean", "Shop$Item.sold", ""],
        ["13", "3", "", "(gap)", "aligns payload to 4 bytes; no smaller field is left to fill it"],
        ["16", "4", "(reference)", "Shop$Item.payload", ""],
        ["20", "4", "", "(tail)", "rounds the object up to a multiple of 8"],
    ]
    browser.click("dialog option:nth-child(2)")
    assert browser.texts("dialog .totals p")[1].startswith("Each has 16 bytes. Header 8 + data 5 + lost 3")


def test_the_advice_and_the_byte_map_follow_the_vm(browser, pages):
    browser.open(pages("report"), "#class=a.Pair")
    assert "It would be 16 bytes if you drop one of left and right." in browser.texts("dialog p")
    assert browser.texts(".map :not(.offset)") == ["mark", "class", "left", "right", "tail"]
    browser.click("dialog option:nth-child(2)")
    assert browser.texts(".map :not(.offset)")[1:] == ["left", "right"]
    left, right = (cell.rect for cell in browser.driver.find_elements("css selector", ".map .owner0"))
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"]


def test_search_takes_dots_and_dollars_alike(browser, pages):
    for word in ("Outer.Inner", "A/*r$INNER"):
        browser.open(pages("report"), f"#search={word}")
        assert names(browser) == ["a.Outer$Inner"]
    browser.open(pages("heap"), "#search=Shop.Item")
    assert names(browser) == ["a.Shop$Item"]
    assert browser.texts(".label")[1:] == ["a.App.items (1 object)", "a.Shop$Item.payload (50 objects)"]
    browser.open(pages("report"), "#search=nothing")
    assert browser.texts(".matches")[0] == "Rows that match the search: 0 of 4."


def test_a_long_list_is_drawn_on_demand_and_sorted_whole(browser, pages):
    browser.open(pages("many"))
    assert (len(names(browser)), browser.texts(".matches")) == (100, ["The first 100 of 2,000."])
    browser.click(".more")
    assert (len(names(browser)), browser.focused()) == (300, "bulk.C0100")
    for _ in range(2):
        browser.click("th [value=class]")
    assert (names(browser)[0], state(browser)) == ("bulk.C1999", {"sort": "-class"})
    browser.open(pages("many"), "#class=bulk.C1500")
    assert browser.texts("#opened") == ["bulk.C1500"]
    browser.press(ESCAPE)
    browser.wait(lambda: browser.focused() == "search")


def test_by_keyboard_alone(browser, pages):
    def outline():
        return browser.run("return getComputedStyle(document.activeElement).outlineStyle")

    browser.open(pages("report"))
    browser.press(TAB, "pair", TAB, DOWN, TAB, TAB, ENTER)
    assert state(browser) == {"search": "pair", "vm": COMPACT, "sort": "lost"}
    assert (browser.focused(), outline()) == ("lost", "solid")
    browser.press(TAB, TAB, TAB)
    for closing in (ESCAPE, ENTER):
        assert (browser.focused(), outline()) == ("a.Pair", "solid")
        browser.press(ENTER)
        assert (browser.focused(), state(browser)["class"]) == ("close", "a.Pair")
        browser.press(closing)
        browser.wait(lambda: "class" not in state(browser))
    browser.press(ENTER, TAB, DOWN, ESCAPE)
    browser.wait(lambda: "class" not in state(browser))
    assert (browser.focused(), state(browser)["vm"]) == ("a.Pair", "17 -Xmx40g")


@pytest.mark.parametrize(
    "place",
    [
        *(
            "report",
            "report#class=a.Outer$Inner",
            f"report#class={LONG}",
            "counts#vm=25+-XX:%2BUseCompactObjectHeaders",
        ),
        *("heap", "heap#class=a.Shop$Item", "estimates", "retained", "duplicates", "show", "simulate"),
    ],
    ids=lambda place: place[:24],
)
def test_all_can_be_read_on_a_phone(browser, pages, place):
    page, _, fragment = place.partition("#")
    browser.resize(390)
    browser.open(pages(page), f"#{fragment}")
    assert browser.run(f"{CHECKS}; return isDark()") == (browser.driver.name == "firefox")
    assert browser.run(f"{CHECKS}; return [innerWidth, cutOff(), faint()]") == [390, [], []]
    if page not in ("show", "simulate"):
        assert browser.run(f"{CHECKS}; return unexplained()") == []


def test_hostile_names_stay_text(browser, pages):
    browser.open(pages("hostile"))
    assert len(names(browser)) == len(HOSTILE_NAMES)
    assert set(names(browser)) >= {name for name in HOSTILE_NAMES if name.isprintable()}
    for at in range(len(HOSTILE_NAMES)):
        browser.run("document.querySelectorAll('.listing a')[arguments[0]].click()", at)
        assert any(cell.endswith(CLOSING) for cell in browser.texts("dialog td"))
        assert browser.run("return [document.images.length, document.scripts.length]") == [0, 2]
    assert browser.driver.title == "Object sizes of x.jar"
    browser.open(pages("heap"), "#search=img&class=a.<img src=x>")
    assert browser.texts("#opened, .listing a") == ["a.<img src=x>"] * 2


def test_the_packed_rows_have_contents_only_when_asked(pages):
    def unpacked(page):
        return zlib.decompress(b64decode(re.search(r'id="data"[^>]*>([^<]*)', pages(page).read_text("utf-8"))[1]))

    assert b"hunter2" in unpacked("duplicates")
    assert not any(b"hunter2" in unpacked(page) for page in ("heap", "estimates", "retained"))


def test_the_first_rows_need_no_script(pages):
    page = pages("many").read_text("utf-8")
    assert "bulk.C0099" in page
    assert "1,900 more rows need JavaScript." in page
    assert "<script" not in pages("show").read_text("utf-8")
