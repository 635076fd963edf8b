"""`eqloop tune`"""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from eqloop import autotune, tune
from eqloop.cli.files import check_outputs, check_writable, read_source, write_texts
from eqloop.cli.search_options import add_search_options, input_paths, search_options
from eqloop.report.page import page_html
from eqloop.report.sections import tuning_sections
from eqloop.report.tunings import duration, tuning_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Ctrl-C stops early and keeps the best so far."
    add = parser.add_argument
    add("file", metavar="FILE", help="the input, or - for standard input")
    add(
        "-o", dest="output", default="-", metavar="OUT", help="the output, which may be FILE (default: standard output)"
    )
    add("--budget", type=float, default=60, metavar="SECONDS", help="the time to spend (default: %(default)s)")
    add("--save-schedule", metavar="FILE", help="write the choices, for `opt --schedule-file`")
    add("--html", metavar="FILE", help="write a page with the times and the code of the variants")
    add("--jobs", "-j", type=int, metavar="N", help="builds at a time (default: all cores)")

    about = "Without --shape and --scalar, its sizes come from `// shapes: 3x4 4` and `// scalars: 7` lines above it."
    add = parser.add_argument_group("the call to time", about).add_argument
    add("--function", metavar="F", help="needed if the file defines several")
    add_search_options(parser)


def run(arguments: argparse.Namespace) -> int:
    options, reports = search_options(arguments), [arguments.save_schedule, arguments.html]
    check_outputs(reports, input_paths(arguments))
    check_outputs([arguments.output, *reports], input_paths(arguments)[1:])
    check_writable([arguments.output, *reports])
    source = read_source(arguments.file)
    with _progress_bar() as progress:
        tuned = autotune(
            source,
            options,
            function=arguments.function,
            nest=arguments.nest,
            budget=arguments.budget,
            jobs=arguments.jobs,
            progress=progress,
        )
    if not tuned.tuning.measurements:
        raise KeyboardInterrupt  # it came before there was anything to keep
    print(*tuned.remarks, *tuning_lines(tuned), sep="\n", file=sys.stderr)
    texts = [(arguments.output, tuned.text)]
    if arguments.save_schedule:
        texts.append((arguments.save_schedule, tuned.schedules.dumps()))
    if arguments.html:
        texts.append((arguments.html, page_html(source.name, tuning_sections(tuned), list(map(str, tuned.remarks)))))
    write_texts(texts)
    return 0


@contextmanager
def _progress_bar() -> Iterator[Callable[[tune.Progress], None]]:
    columns = TextColumn("{task.description:<9}"), BarColumn(), TextColumn("{task.fields[status]}")
    # It is drawn only between timings, since a thread that drew it during them would disturb them.
    bar = Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False, disable=not sys.stderr.isatty()
    )
    with bar:
        task = bar.add_task("searching", status="")

        def show(state: tune.Progress) -> None:
            status = f"{state.elapsed:.0f}/{state.budget:g} s, {len(state.measurements)} tried"
            if state.best.seconds and state.original.seconds:
                status += f", best {duration(state.best.seconds)} ({state.original.seconds / state.best.seconds:.2f}x)"
            bar.update(task, description=state.stage, completed=state.elapsed, total=state.budget, status=status)
            bar.refresh()

        yield show
