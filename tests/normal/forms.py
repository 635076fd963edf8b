"""The normal form of a kernel's first nest."""

from eqloop import parse
from eqloop.driver.sites import Sites


def region_of(text):
    return Sites.of(parse(text)).all[0].region


def inside(text):
    """The names of the ops in it."""
    return [op.name for op in region_of(text).ops.walk()]


def carried(text):
    """How many values each of its loops carries."""
    return {name: len(loop.cells) for name, loop in region_of(text).loops.items()}
