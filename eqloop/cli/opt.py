"""`eqloop opt`"""

import argparse
import sys
from dataclasses import fields

from eqloop import EqloopError, Modes, Options, ScheduleFile, Source, optimize
from eqloop.cli.files import check_outputs, check_writable, is_standard_output, read_source, write_text, write_texts
from eqloop.cli.progress import progress_bar
from eqloop.cli.search_options import add_search_options, input_paths, integers, search_options
from eqloop.driver.chunks import DEFAULT_MARKER, split_chunks
from eqloop.driver.decisions import available_cores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", default="-", metavar="FILE", help="the input (default: standard input)")
    add(
        "-o", dest="output", default="-", metavar="OUT", help="the output, which may be FILE (default: standard output)"
    )
    add(
        "--split-input-file",
        action="store_const",
        const=DEFAULT_MARKER,
        dest="marker",
        help=f"take each part between `{DEFAULT_MARKER}` lines by itself; --split-input-file=MARKER sets the marker",
    )
    add("--split-marker", dest="marker", help=argparse.SUPPRESS)  # see `respell`
    add("--remarks", action="store_true", help="say on standard error what was done to each nest")
    add("--verify", action="store_true", help="check the output against the input before writing it")
    add("--jobs", "-j", type=int, default=available_cores(), metavar="N", help="processes (default: all cores)")
    add_search_options(parser)

    add = parser.add_argument_group("schedules").add_argument
    add("--schedule", metavar="TEXT", help="apply this schedule, such as 'coalesce(i, j); unroll(k, 4)'")
    add("--save-schedule", metavar="FILE", help="write what was done to each nest")
    add("--schedule-file", metavar="FILE", help="replay a saved schedule, without a search")

    add = parser.add_argument_group("fixed modes, in place of the search").add_argument
    add("--unroll", action="store_true", help="unroll innermost loops by 4")
    add("--unroll-factor", type=int, metavar="N", help="unroll innermost loops by N; -1 unrolls them fully")
    add("--unroll-up-to-factor", action="store_true", help="unroll a loop shorter than the factor fully")
    add("--unroll-num-reps", type=int, metavar="N", help="repeat the unrolling N times")
    add("--cleanup-unroll", action="store_true", help="unroll cleanup loops fully, where their count is constant")
    add("--unroll-full", action="store_true", help="unroll innermost loops fully")
    add("--unroll-full-threshold", type=int, metavar="N", help="unroll fully every loop of at most N iterations")
    add("--parallel-unroll-factors", metavar="A,B", help="unroll parallel loops; a short list is for inner dimensions")
    add("--loop-depth", type=int, metavar="D", help="unroll the loops inside exactly D others of their kind")
    add("--annotate", action="store_true", help="put `unrolled_iteration` on each copy of an op")
    add("--coalesce", action="store_true", help="join every band of perfectly nested loops")


def respell(words: list[str]) -> list[str]:
    """A marker follows only `=`. As an optional value of argparse's, it would take `--split-input-file FILE` too."""
    end = words.index("--") if "--" in words else len(words)
    return [*map(_respelled, words[:end]), *words[end:]]


def _respelled(word: str) -> str:
    option, _, marker = word.partition("=")
    return f"--split-marker={marker or DEFAULT_MARKER}" if option == "--split-input-file" else word


def run(arguments: argparse.Namespace) -> int:
    modes, options = _modes(arguments), search_options(arguments)
    _check_unused(arguments, modes)
    inputs, outputs = input_paths(arguments), [arguments.output, arguments.save_schedule or None]
    # The output may replace the input, and a saved schedule the one that is replayed.
    check_outputs(outputs, inputs[1:])
    check_outputs([arguments.save_schedule], inputs)
    check_outputs([arguments.output], [arguments.schedule_file])
    check_writable(outputs)
    replay = ScheduleFile.loads(read_source(arguments.schedule_file)) if arguments.schedule_file else None
    source = read_source(arguments.file)
    with progress_bar("nests") as progress:
        result = optimize(
            source,
            options,
            modes=modes,
            schedule=arguments.schedule,
            replay=replay,
            nest=arguments.nest,
            split_input_file=arguments.marker or False,
            jobs=arguments.jobs,
            progress=progress,
        )
    for message in (*result.remarks, *(result.choices if arguments.remarks else ()), *result.errors):
        print(message, file=sys.stderr)
    if result.errors:
        if is_standard_output(arguments.output):
            write_text("-", result.text)
        return 1
    if arguments.verify and (status := _verify(source, result.text, arguments, result.schedules, options)):
        return status
    schedules = [(arguments.save_schedule, result.schedules.dumps())] if arguments.save_schedule else []
    write_texts([*schedules, (arguments.output, result.text)])
    return 0


def _modes(arguments: argparse.Namespace) -> Modes | None:
    given = {field.name: getattr(arguments, field.name) for field in fields(Modes)}
    given = {name: value for name, value in given.items() if value is not None and value is not False}
    if "parallel_unroll_factors" in given:
        given["parallel_unroll_factors"] = integers(given["parallel_unroll_factors"], "--parallel-unroll-factors")
    return Modes(**given) if given else None


def _check_unused(arguments: argparse.Namespace, modes: Modes | None) -> None:
    unset: dict[str, object] = {
        "rules": None,
        "objective": "speed",
        "max_growth": None,
        "threads": 1,
        "shape": [],
        "scalar": [],
        "at_most": [],
    }
    steering = [f"--{name.replace('_', '-')}" for name, value in unset.items() if getattr(arguments, name) != value]
    if steering and (modes or arguments.schedule is not None or arguments.schedule_file):
        raise EqloopError(
            f"leave out {', '.join(steering)}: such options steer the search, and a fixed mode or a schedule has none"
        )
    if arguments.schedule_file and arguments.nest:
        raise EqloopError("a schedule file names its own nests, so it cannot go with --nest")


def _verify(source: Source, text: str, arguments: argparse.Namespace, schedules: ScheduleFile, options: Options) -> int:
    from eqloop import verify  # hypothesis takes time to load

    sides = [source, Source(text, "<output>")]
    chunks = [split_chunks(side, arguments.marker)[0] if arguments.marker else [side] for side in sides]
    for before, after in zip(*chunks, strict=True):
        if before.text == after.text:
            continue
        verdict = verify(before, after, assume_no_alias=schedules.style.assume_no_alias, declare=[options.declarations])
        print(*verdict.functions, sep="\n", file=sys.stderr)
        if verdict.status.value:
            print("eqloop: error: the output was not verified, and so was not written", file=sys.stderr)
            return verdict.status.value
    return 0
