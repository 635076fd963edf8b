"""Writing small pairs of programs, and verifying them."""

from eqloop.check.equivalence import verify
from eqloop.check.verdict import Status
from eqloop.mlir.source import Source

SAME, DIFFERENT, UNDECIDED = Status.EQUIVALENT, Status.DIFFERENT, Status.UNDECIDED


def check(before, after, **options):
    return verify(Source(before, "before.mlir"), Source(after, "after.mlir"), **{"examples": 120, **options})


def function(signature, body):
    ending = "" if "->" in signature else "return"
    return f"func.func @f{signature} {{\n{body}\n{ending}\n}}"


def changed(text, old, new):
    assert old in text
    return text.replace(old, new)


def renamed(text):
    """The same program in other words, so that it has to be run."""
    return changed(text, "%i", "%renamed")
