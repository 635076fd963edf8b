"""Small kernels in few words, and what a schedule makes of them."""

import re

import pytest

from eqloop import EqloopError, Options, optimize, parse, verify
from eqloop.check.verdict import Status

_SCALARS = {"%n": "index", "%m": "index", "%lo": "index", "%s": "index", "%x": "f32"}
_LETTERS = {"test.use": "S", "affine.store": "S", "memref.store": "S", "vector.maskedstore": "M"}
_LETTERS |= {"vector.store": "V"}


def kernel(body, returns=None, **types):
    """@f around the body, which may leave out all that follows from its names.

    %A, %B and %C are memrefs of f32 with 12 elements on each axis, %n, %m, %lo and %s are indices, %x is an f32, and
    %c3 is the index 3. `types` adds parameters or replaces these. Loads and stores need no type, `use(%i)` is an
    unknown op, and `returns` is the type of %r.
    """
    parameters = {name: type_ for name, type_ in _SCALARS.items() if re.search(rf"{name}\b", body)}
    for name, subscripts in re.findall(r"(%[ABC])\[(.*?)\]", body):
        parameters[name] = f"memref<{'12x' * len(subscripts.split(','))}f32>"
    parameters |= {f"%{name}": type_ for name, type_ in types.items()}

    def typed(access):
        return f"{access[0]} : {parameters[access[1]].partition(' {')[0]}"

    body = re.sub(r"(?m)(?:load|store %\w+,) (%[ABC])\[.*?\](?= *(?:$|\}))", typed, body)
    body = re.sub(r"\buse\((.*?)\)", lambda x: f'"test.use"({x[1]}) : ({re.sub("%[^,]+", "index", x[1])}) -> ()', body)
    constants = [f"%c{x} = arith.constant {x} : index" for x in dict.fromkeys(re.findall(r"%c(\d+)\b", body))]
    signature = ", ".join(f"{name}: {type_}" for name, type_ in sorted(parameters.items()))
    head, end = (f" -> {returns}", f"return %r : {returns}") if returns else ("", "return")
    return "\n".join([f"func.func @f({signature}){head} {{", *constants, body, end, "}", ""])


def applied(text, schedule, **options):
    """The output, which has been run against the input."""
    after = optimize(text, Options(**{"target": "scalar", **options}), schedule=schedule).text
    trusting = options.get("assume_no_alias", False)
    for examples in (8, 200):  # a few mostly enter every loop
        verdict = verify(text, after, examples=examples, steps=20_000, native=False, assume_no_alias=trusting)
        if verdict.status is not Status.UNDECIDED:
            break
    assert verdict.status is Status.EQUIVALENT, f"{verdict.reason}\n{after}"
    return after


def refusal(text, schedule, **options):
    """Why the schedule's last step is not taken."""
    with pytest.raises(EqloopError) as caught:
        optimize(text, Options(**{"target": "scalar", **options}), schedule=schedule)
    step, _, reason = caught.value.message.partition("): ")
    assert step.startswith(f"cannot apply {schedule.rpartition('; ')[2].partition('(')[0]}("), caught.value.message
    return reason


def outline(text):
    """Loops as `[...]`, or `<...>` if parallel, and ifs as `(...|...)`, around a letter for each store.

    S is a scalar store or an unknown op, V a vector store, and M a masked one.
    """

    def of(op):
        regions = ["".join(of(x) for block in region.blocks for x in block.operations) for region in op.regions]
        opening, closing = {"for": "[]", "parallel": "<>", "if": "()"}.get(op.name.partition(".")[2], ("", ""))
        return _LETTERS.get(op.name) or opening + "|".join(filter(None, regions)) + closing

    return "".join(map(of, parse(text).operations))


def named(text, name):
    return [op for op in parse(text).walk() if op.name == name]


MATMUL = kernel("""affine.for %i = 0 to 12 { affine.for %j = 0 to 12 { affine.for %k = 0 to 12 {
  %a = affine.load %A[%i, %k]
  %b = affine.load %B[%k, %j]
  %c = affine.load %C[%i, %j]
  %product = arith.mulf %a, %b : f32
  %sum = arith.addf %c, %product : f32
  affine.store %sum, %C[%i, %j]
} } }""")


def shifted(row, column, columns="1 to 11"):
    """A[i, j] = A[i + row, j + column], with the load on line 3 and the store on line 4."""
    return kernel(f"""affine.for %i = 1 to 11 {{ affine.for %j = {columns} {{
      %v = affine.load %A[%i + {row}, %j + {column}]
      affine.store %v, %A[%i, %j]
    }} }}""")


def filled(rows="0 to 12", columns="0 to 12", **types):
    return kernel(f"affine.for %i = {rows} {{ affine.for %j = {columns} {{ affine.store %x, %A[%i, %j] }} }}", **types)


def parallel_sum(combine="arith.addf %a, %b"):
    return kernel(
        f"""%r = scf.parallel (%i) = (%c0) to (%c6) step (%c1) init (%x) -> f32 {{
          %v = memref.load %A[%i]
          scf.reduce(%v : f32) {{
          ^bb0(%a: f32, %b: f32):
            %c = {combine} : f32
            scf.reduce.return %c : f32
          }}
        }}""",
        returns="f32",
    )


TRIANGLE = filled(columns="0 to affine_map<(i) -> (i)>(%i)")
CURVED = filled(columns="0 to affine_map<(i) -> (i mod 5)>(%i)")
# A step so long that `iteration * step` may overflow in an affine map.
UNCOUNTABLE = kernel("affine.for %i = %lo to %n step 4000000000 { use(%i) }")
UNCOUNTABLE_REASON = "the range of %i may not fit an affine expression"
