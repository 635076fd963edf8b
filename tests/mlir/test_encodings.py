"""A file that another editor saved gives the same result as a clean one, and keeps its own conventions."""

import pytest

from tests.commands import ROOT, SMOOTH, failure, output, saved

CHANGES = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace("  ", "\t"),
    "no last newline": lambda text: text.removesuffix("\n"),
    "non-ascii": lambda text: text.replace("Two nests", "Zwei Schleifen, größer \u2028 循环 🙂"),
    "latin-1": lambda text: text.replace("Two nests", "caf\udce9"),
}
SCHEDULE = ROOT / "tests" / "driver" / "stored" / "version-1.toml"


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("words", [["--unroll", "--coalesce"], ["--schedule-file", SCHEDULE]], ids=["mode", "replay"])
def test_the_output_is_the_clean_one_changed_in_the_same_way(tmp_path, change, words):
    path = saved(tmp_path, change(SMOOTH.read_text()))
    assert output("opt", path, *words) == change(output("opt", SMOOTH, *words))


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_errors_count_lines_alike(tmp_path, change):
    path = saved(tmp_path, change(SMOOTH.read_text().replace("%left, %here", "%left, %gone")))
    heading, line, caret = failure("opt", path).splitlines()
    assert heading.startswith(f"{path}:15:") and line[caret.index("^") :].startswith("%gone")


@pytest.mark.parametrize("name", ["crlf", "bom", "no last newline"])
def test_schedules_and_targets_are_read_alike(tmp_path, name):
    def results(change):
        schedule = saved(tmp_path, change(SCHEDULE.read_text()), "schedule.toml")
        target = saved(tmp_path, change('base = "avx2"\nvector_bits = 128\n'), "target.toml")
        listing = output("explore", SMOOTH, "--target", target, "--nest=2", "--rules=vectorize", "--limit=2")
        return output("opt", SMOOTH, "--schedule-file", schedule), listing

    assert results(CHANGES[name]) == results(str)
