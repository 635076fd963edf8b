"""Finds the form of each nest that its given schedule was written for."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from eqloop.cost.growth import excess
from eqloop.driver.sites import Site, Sites
from eqloop.egraph.rulebook import Rulebook
from eqloop.loops.regions import joining_obstacle
from eqloop.mlir.source import EqloopError
from eqloop.search.ranking import Decision
from eqloop.search.schedule import apply_steps


def fitting_forms(sites: Sites, decide: Callable[[Sites], dict[Site, Decision]], rulebook: Rulebook) -> Sites:
    """A nest is taken as it is written if its schedule fits only that form, as by naming a loop over a local array."""

    def fits(site: Site, decision: Decision) -> bool:
        applied = apply_steps(site.facts(sites.style), decision.steps, rulebook)
        return not applied.refused and excess(site.region, applied.term) is None

    def as_written(chosen: Iterable[Site]) -> Sites:
        kept = {nest.outermost for site in chosen for nest in sites.all[site.span]}
        return Sites.of(sites.module, sites.style, kept) if kept else sites

    try:
        decisions = {site: decision for site, decision in decide(sites).items() if decision.steps}
    except EqloopError:  # as when the normal form has put a store between two nests of a region
        return as_written(site for site in sites.all if site.region.is_rewritten)
    doubtful = [site for site, decision in decisions.items() if site.region.is_rewritten and not fits(site, decision)]
    written = as_written(doubtful)
    joinable = (x for x in doubtful if not joining_obstacle([nest.region for nest in written.all[x.span]]))
    fitting = [site for site in joinable if fits(written.joined(written.all[site.span]), decisions[site])]
    return as_written([*fitting, *(site for site in decisions if site.is_absorbed)])
