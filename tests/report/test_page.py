"""The HTML report, in headless Chromium."""

import json
import shutil

import pytest

from tests.commands import ROOT, SMOOTH, counting_nest, output, saved
from tests.tools import needs_mlir

playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
FEW = ["--rules=unroll,cleanup-split", "--target=avx2"]


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def report(browser, tmp_path):
    """Runs a command and opens its page, which must load nothing else and log no error."""
    page, path, requests, errors = browser.new_page(), tmp_path / "report.html", [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))

    def open_page(*words):
        printed = output(*words, "--html", path)
        page.goto(path.as_uri())
        return page, printed

    yield open_page
    page.close()
    assert (requests, errors) == ([path.as_uri()], [])


def column(page, title):
    titles = page.locator("#variants th").all_inner_texts()
    return page.locator(f"#variants td:nth-child({titles.index(title) + 1})").all_inner_texts()


def test_the_plot_and_the_table_show_every_variant_and_sort(report, tmp_path):
    page, printed = report("explore", saved(tmp_path, counting_nest(3, 8)), *FEW, "--all", "--json")
    variants = json.loads(printed)["nests"][0]["variants"]
    assert page.locator("circle").count() == len(variants) > 5
    assert page.locator("circle.front").count() == page.locator(".tag.front").count() > 0
    sizes = sorted(variant["size"] for variant in variants)
    for expected in (sizes, sizes[::-1]):
        page.get_by_role("button", name="Size").click()
        assert list(map(int, column(page, "Size"))) == expected


def test_a_click_shows_the_schedule_and_its_code_beside_the_original(report, tmp_path):
    path = saved(tmp_path, counting_nest(8))
    page, _ = report("explore", path, *FEW, "--all")
    page.locator("#variants tr", has_text="unroll(i, 4)").click()
    assert page.inner_text("#schedule") == "unroll(i, 4)"
    assert page.inner_text("#after").split() == output("opt", path, "--schedule=unroll(i, 4)").split()[8:-2]
    assert page.inner_text("#before").split() == counting_nest(8).split()[8:-2]
    assert "total" in page.inner_text("#terms")
    page.locator("circle.original").click()
    assert page.inner_text("#schedule") == "original" and "original" in page.inner_text("tr.selected")


def test_nests_can_be_picked_and_fit_a_narrow_window(report):
    page, _ = report("explore", SMOOTH, *FEW, "--limit=2")
    page.set_viewport_size({"width": 400, "height": 800})
    page.select_option("#nests", index=1)
    assert "line 20" in page.inner_text("#summary") and "%total" in page.inner_text("#before")
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_names_and_comments_stay_text(report, tmp_path):
    markup = "</script><!--<img src=x> &amp; $data größer"
    source = counting_nest(8, name=f'"{markup}"').replace('    "test', f'    // {markup}\n    "test')
    page, _ = report("explore", saved(tmp_path, source, "<img>.mlir"), *FEW)
    assert all(markup in page.inner_text(part) for part in ("#summary", "#before", "#after"))
    assert page.inner_text("h1").endswith("<img>.mlir") and page.locator("img").count() == 0


def test_a_file_without_loops_says_so(report, tmp_path):
    page, _ = report("explore", saved(tmp_path, "module {}"))
    assert "no loop nest" in page.inner_text("#summary") and page.is_hidden("#nest")


@needs_mlir
def test_tuning_adds_measured_times(report):
    page, _ = report("tune", SMOOTH, *FEW, "--nest=2", "--budget=1", "--jobs=1")
    assert page.input_value("#measure") == "seconds" and "kept" in page.inner_text("tr.selected")
    assert column(page, "Time")[0].endswith("s")
    page.select_option("#measure", "cost")
    assert "estimated cost" in page.text_content("#plot")


def test_the_front_against_a_weight_has_its_limit(report):
    hardware = ROOT / "examples" / "hardware"
    words = "--target=hardware", "--declare", hardware / "dsp.toml", "--assume-no-alias", "--at-most=multipliers=16"
    page, _ = report("explore", hardware / "filter.mlir", *words)
    assert "at most 16" in page.text_content("#plot") and page.input_value("#against") == "against multipliers"
    front = page.locator("#variants tr:has(.tag.front) td:nth-child(4)").all_inner_texts()
    assert front == ["16", "8", "4", "2", "1"]
    assert "dsp.mul168,192" in page.text_content("#ops")
    page.select_option("#against", "against area")
    assert "area" in page.text_content("#plot") and page.locator("line.limit").count() == 0
