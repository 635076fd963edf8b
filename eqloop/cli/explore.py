"""`eqloop explore`"""

import argparse
import sys
from itertools import chain

from eqloop import EqloopError, explore
from eqloop.cli.files import check_outputs, is_standard_output, make_folder, read_source, write_text, write_texts
from eqloop.cli.progress import progress_bar
from eqloop.cli.search_options import add_search_options, input_paths, search_options
from eqloop.driver.dumps import egg_program, egraph_json
from eqloop.driver.sites import Sites
from eqloop.driver.variant_files import check_file_count, variant_files
from eqloop.report.listings import listing_lines, listings_json
from eqloop.report.page import page_html
from eqloop.report.sections import listing_section
from eqloop.search.listing import DEFAULT_LIMIT, Wanted, list_variants


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="the input, or - for standard input")

    group = parser.add_argument_group("which variants")
    add = group.add_mutually_exclusive_group().add_argument
    add("--limit", type=int, metavar="N", help=f"the N cheapest of each nest (default: {DEFAULT_LIMIT})")
    add("--all", action="store_true", help="every one")
    add("--sample", type=int, metavar="N", help="N drawn at random, all equally likely")
    group.add_argument("--seed", type=int, metavar="S", help="seeds --sample (default: 0)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--pareto", action="store_true", help="only those that none beats in both cost and size")
    add("--front", metavar="WEIGHT", help="only those that none beats in both cost and this declared weight")

    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON in place of the tables")
    add("--emit", metavar="DIR", help="write each listed variant as a complete .mlir file")
    add("--html", metavar="FILE", help="write a self-contained page with a plot, a table and the code")
    add("--dump-egg", metavar="FILE", help="write one nest's search as a stand-alone egglog program")
    add("--dump-egraph", metavar="FILE", help="write one nest's e-graph as JSON for the e-graph visualizer")
    add_search_options(parser)


def run(arguments: argparse.Namespace) -> int:
    wanted, options = _wanted(arguments), search_options(arguments)
    module = options.read(read_source(arguments.file))
    sites = Sites.of(module)
    if (arguments.dump_egg or arguments.dump_egraph) and len(sites.select(arguments.nest)) != 1:
        raise EqloopError(f"a dump is of one nest, which --nest names: {sites.listing()}")
    with progress_bar("searching") as progress:
        spaces = explore(module, options, nest=arguments.nest, progress=progress)
    most = sum(map(wanted.most, spaces))
    if arguments.emit and options.max_growth is None and not (wanted.pareto or wanted.front or options.at_most):
        check_file_count(most)
    listings = []
    with progress_bar("listing") as progress:
        for variants in spaces:
            listings.append(list_variants(variants, wanted, exact_sizes=bool(arguments.emit or arguments.html)))
            progress(len(listings), len(spaces))
    files = variant_files(listings, module.source, arguments.emit) if arguments.emit else {}
    reports = [arguments.html, arguments.dump_egg, arguments.dump_egraph]
    check_outputs([*files.values(), *reports, "-"], input_paths(arguments))
    printed_reports = sum(is_standard_output(path) for path in reports if path)
    if printed_reports + arguments.json > 1:
        raise EqloopError("only one report can go to standard output")

    texts = []
    if arguments.html:
        sections = [listing_section(listing, with_sample=wanted == Wanted()) for listing in listings]
        texts.append((arguments.html, page_html(module.source.name, sections, list(map(str, sites.remarks)))))
    if arguments.dump_egg:
        texts.append((arguments.dump_egg, egg_program(spaces[0])))
    if arguments.dump_egraph:
        texts.append((arguments.dump_egraph, egraph_json(spaces[0])))
    for remark in sites.remarks:
        print(remark, file=sys.stderr)
    if arguments.emit:
        make_folder(arguments.emit)
    write_texts(chain(((path, variant.text()) for variant, path in files.items()), texts))
    if arguments.json:
        write_text("-", listings_json(listings, sites.remarks, files))
    elif not printed_reports:
        parts = ["\n".join(listing_lines(listing)) for listing in listings] or ["the file has no loop nest"]
        if arguments.emit:
            parts.append(f"wrote {len(files)} file{'' if len(files) == 1 else 's'} to {arguments.emit}")
        write_text("-", "\n\n".join(parts) + "\n")
    return 0


def _wanted(arguments: argparse.Namespace) -> Wanted:
    limit = arguments.limit if arguments.sample is None else arguments.sample
    if limit is not None and limit < 0:
        raise EqloopError(f"the number of variants to list cannot be negative, as {limit} is")
    if arguments.seed is not None and arguments.sample is None:
        raise EqloopError("--seed needs --sample")
    if limit is None and not (arguments.all or arguments.pareto or arguments.front):
        limit = DEFAULT_LIMIT
    return Wanted(limit, None if arguments.sample is None else arguments.seed or 0, arguments.pareto, arguments.front)
