"""Runs the `sh` and `python` blocks of the README and the docs, and holds their tables against the code.

A page's blocks run in order, in one folder that has a copy of examples/. Its Python blocks share their names.
Other fences, such as `console` and `text`, are not run, nor is a block right after a `<!-- not run: why -->` line.
"""

import re
import shutil
import subprocess
from importlib import import_module

import pytest

from eqloop import ScheduleFile, Source
from eqloop.cli.main import main
from tests.commands import ROOT, with_scripts
from tests.tools import needs_mlir

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"^(<!-- not run.*-->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, *languages):
    """Each block's language, first line and code."""
    text = read(page)
    found = (match for match in FENCE.finditer(text) if not match[1] and match[2] in languages)
    return [(match[2], text.count("\n", 0, match.start(3)), match[3]) for match in found]


def runnable():
    for page in PAGES:
        if code := "".join(code for *_, code in blocks(page, "sh", "python")):
            uses_tools = re.search(r"mlir-(opt|runner)|eqloop tune|autotune|clang-|\blit ", code)
            yield pytest.param(page, id=page.name, marks=[needs_mlir] if uses_tools else [])


@pytest.mark.parametrize("page", list(runnable()))
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, line, code in blocks(page, "sh", "python"):
        if language == "python":
            exec(compile("\n" * line + code, page, "exec"), names)
            continue
        command = ["bash", "-euo", "pipefail", "-c", code]
        done = subprocess.run(command, env=with_scripts(), input="", capture_output=True, text=True)
        assert done.returncode == 0, f"{page.name}:{line}:\n{code}{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([\w-]+))?\)", FENCE.sub("", read(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("command", ["opt", "explore", "explain", "tune", "calibrate", "bounds"])
def test_every_option_is_documented(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    options = set(re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE))
    assert options <= set(re.findall(r"--[\w-]+", read("docs/commands.md")))


def test_the_schedule_file_loads():
    ((*_, text),) = blocks("docs/schedules.md", "toml")
    assert ScheduleFile.loads(Source(text)).entries


@pytest.mark.parametrize(
    ("row", "constant", "unit"),
    [
        ("File size", "mlir.reader.MAX_CHARACTERS", 2**20),
        ("Depth of regions", "mlir.tokens.MAX_BRACKET_DEPTH", 1),
        ("Loops in one nest", "loops.reading.MAX_LOOPS", 1),
        ("Nodes in an e-graph", "egraph.engine.NODE_LIMIT", 1),
        ("Ops that take the place", "normal.calls.MOST_INLINED_OPS", 1),
        ("Elements of a local", "normal.locals.MOST_ELEMENTS", 1),
        ("Elements of a private", "loops.purity.MOST_MOVED_ELEMENTS", 1),
        ("Ops in a nest whose", "normal.unrolling.MOST_UNROLLED_OPS", 1),
        ("Jammed loops", "search.limits.MOST_JAMMED_LOOPS", 1),
        ("Tiled loops", "search.limits.MOST_TILED_LOOPS", 1),
        ("Copies that advance", "search.limits.MOST_SCALARS", 1),
        ("Variants of a nest whose", "search.finalists.MOST_FINALISTS", 1),
        ("Nests that", "loops.regions.MOST_GROUPED", 1),
        ("Loops in one region", "loops.regions.MAX_REGION_LOOPS", 1),
        ("Aligned nests", "driver.groups.MOST_ALIGNED", 1),
        ("Lag of one sweep", "egraph.slopes.MOST_LAG", 1),
        ("Further variants", "search.finalists.FOR_AN_OUTLINE", 1),
        ("Operations of isl", "analysis.isl.MOST_OPERATIONS", 1),
        ("Variants that your own", "search.options.SHORTLIST", 1),
        ("States in an exact", "search.budget.MOST_STATES", 1),
        ("Threads", "search.options.MOST_THREADS", 1),
        ("Ops in a rewritten nest", "cost.growth.MAX_EXPANDED_OPS", 1),
        ("An array that each", "analysis.dataflow.MOST_WORKSPACE_BYTES", 2**10),
        ("New ops", "driver.application.MAX_OUTPUT_OPS", 1),
        ("A factor", "egraph.arguments.LARGEST_NUMBER", 1),
        ("Variants that `explore`", "search.listing.MOST_LISTED", 1),
        ("Files that", "driver.variant_files.MOST_FILES", 1),
        ("Bytes that", "driver.variant_files.MOST_BYTES", 2**20),
        ("Variants on an HTML page", "report.page.MOST_VARIANTS", 1),
        ("Characters of one", "report.page.MOST_CODE_CHARACTERS", 1),
        ("Ops that `verify`", "check.equivalence.DEFAULT_STEPS", 1),
        ("Elements of one array", "check.interpreter.literals.MOST_CELLS", 1),
        ("Memory of the arguments", "native.arguments.MAX_BYTES", 2**30),
    ],
)
def test_the_limits_are_those_of_the_code(row, constant, unit):
    module, _, name = constant.rpartition(".")
    (value,) = re.findall(rf"^\| {row}[^|]*\|\D*([\d,]+)", read("docs/limits.md"), re.MULTILINE)
    assert int(value.replace(",", "")) * unit == getattr(import_module(f"eqloop.{module}"), name)
