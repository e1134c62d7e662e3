"""The page as Chromium shows it."""

import shutil
import subprocess

import pytest

from tests.support.browser import browser
from tests.support.pages import MARKUP, run_camr, write_systems

pytestmark = pytest.mark.slow

#: Each text's colour, with that of the nearest element behind it that has one.
COLOURS = """[...document.querySelectorAll('main :is(span, td, dt, dd, h5, p, .picture text), nav a')].map(element => {
    let behind = element;
    while (getComputedStyle(behind).backgroundColor == 'rgba(0, 0, 0, 0)') behind = behind.parentElement;
    const colours = [getComputedStyle(element).color, getComputedStyle(behind).backgroundColor];
    return element.className == 'guide' ? null : colours.map(colour => colour.match(/\\d+/g).map(Number));
}).filter(Boolean)"""
#: The nodes and labels whose text leaves their box, or whose box lies on another.
CROWDED = """[...document.querySelectorAll('.picture')].flatMap(picture => {
    const groups = [...picture.querySelectorAll('.node, .label')];
    const box = group => group.querySelector('rect').getBoundingClientRect();
    const meets = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const leaves = (text, a) => text.left < a.left - 1 || text.right > a.right + 1;
    return groups.filter(group =>
        groups.some(other => other != group && meets(box(group), box(other)))
        || [...group.querySelectorAll('text')].some(text => leaves(text.getBoundingClientRect(), box(group)))
    ).map(group => group.textContent);
})"""


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture
def page(cli, tmp_path):
    run_camr(cli, tmp_path, name=MARKUP)
    return tmp_path / "run" / "report.html"


@pytest.fixture
def error_report(cli, tmp_path):
    gold, first, second = write_systems(tmp_path)
    outcome = cli("score", "smatch", first, gold, "--against", second, "--report", tmp_path / "errors.html")
    assert outcome.status == 0, outcome.err
    return tmp_path / "errors.html"


def luminance(colour):
    linear = [
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in (c / 255 for c in colour)
    ]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_it_loads_nothing_and_its_policy_stops_what_is_slipped_in(tab, page):
    tab.open(page)
    assert [sent["request"]["url"] for sent in tab.reported("Network.requestWillBeSent")] == [page.as_uri()]
    assert not tab.reported("Log.entryAdded") and tab.value("document.querySelector('dd').textContent") == MARKUP

    slipped = "<script>document.title = 'changed'</script><style>h1 { display: none }</style></main>"
    page.write_text(page.read_text(encoding="utf-8").replace("</main>", slipped), encoding="utf-8")
    tab.open(page)
    assert tab.value("[document.title, document.querySelector('h1').checkVisibility()]") == ["run · srllm", True]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_the_contrast_that_wcag_asks_and_marks_differ_without_colour(tab, page, scheme):
    tab.open(page, scheme=scheme)
    pairs = [[luminance(colour) for colour in pair] for pair in tab.value(COLOURS)]
    assert min((max(pair) + 0.05) / (min(pair) + 0.05) for pair in pairs) >= 4.5
    assert {text > behind for text, behind in pairs} == {scheme == "dark"}
    signs = tab.value("['missed', 'extra'].map(kind => document.querySelector(`.picture text.${kind}`).textContent[0])")
    assert signs == ["⊖", "⊕"]


@pytest.mark.parametrize("width", [1200, 380])
def test_nothing_makes_the_page_wider_than_the_window(tab, page, error_report, width):
    for one in (page, error_report):
        tab.open(one, width=width)
        assert tab.value("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_error_report_opens_offline_and_its_pictures_can_be_read(tab, error_report, scheme):
    tab.open(error_report, scheme=scheme)
    assert [sent["request"]["url"] for sent in tab.reported("Network.requestWillBeSent")] == [error_report.as_uri()]
    assert not tab.reported("Log.entryAdded")
    assert tab.value("[...document.querySelectorAll('nav a')].every(link => document.querySelector(link.hash))")
    pairs = [[luminance(colour) for colour in pair] for pair in tab.value(COLOURS)]
    assert min((max(pair) + 0.05) / (min(pair) + 0.05) for pair in pairs) >= 4.5
    paper = tab.value("getComputedStyle(document.querySelector('.paper')).fill")
    assert paper == tab.value("getComputedStyle(document.body).backgroundColor")
    assert tab.value("document.querySelectorAll('.node').length") > 20 and tab.value(CROWDED) == []


def test_a_real_parser_s_pictures_can_be_read(tab, cli, shared, tmp_path):
    folder = shared / "expected/smatch/little-prince"
    outcome = cli("score", "smatch", folder / "predicted.amr", folder / "gold.amr", "--report", tmp_path / "a.html")
    assert outcome.status == 0, outcome.err
    tab.open(tmp_path / "a.html")
    assert tab.value("document.querySelectorAll('#worst .picture').length") == 10 and tab.value(CROWDED) == []


def test_chinese_is_drawn_in_a_font_that_has_it(tab, page):
    listed = shutil.which("fc-list") and subprocess.check_output(["fc-list", ":lang=zh", "family"], text=True)
    if not listed:
        pytest.skip("needs a Chinese font, such as Debian's fonts-noto-cjk")
    tab.open(page)
    assert tab.fonts("[open] .picture .node text") & set(listed.replace(",", "\n").splitlines())
