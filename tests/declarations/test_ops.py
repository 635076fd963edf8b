"""Users' own ops and loop attributes."""

import pytest

from eqloop import EqloopError, Options, Source, explore, optimize, parse, verify
from tests.commands import failure, output, run, saved
from tests.rules.applying import MATMUL, kernel, named

MULTIPLY = "arith.mulf %a, %b : f32"
GENERIC = MATMUL.replace(MULTIPLY, '"my.mul"(%a, %b) {mode = 2 : i32} : (f32, f32) -> f32')
CUSTOM = MATMUL.replace(MULTIPLY, 'my.mul %a, %b : f32 loc("a.py":1:2)')
CALLING = (
    MATMUL.replace(MULTIPLY, "func.call @mul(%a, %b) : (f32, f32) -> f32") + "func.func private @mul(f32, f32) -> f32"
)


def declaring(text):
    return [Source(text, "ops.toml")]


def applied(text, schedule, declared):
    after = optimize(text, Options(target="scalar", declare=declaring(declared)), schedule=schedule).text
    verdict = verify(text, after, examples=8, native=False, declare=declaring(declared))
    assert verdict.equivalent, f"{verdict}\n{after}"
    return after


def refusal(text, schedule, declared=""):
    with pytest.raises(EqloopError) as caught:
        optimize(text, Options(target="scalar", declare=declaring(declared)), schedule=schedule)
    return caught.value.message


@pytest.mark.parametrize(("text", "name"), [(GENERIC, "my.mul"), (CUSTOM, "my.mul"), (CALLING, "@mul")])
def test_a_refusal_names_the_declaration_that_lifts_it(text, name):
    schedule, table = "unroll-and-jam(i, 2); vectorize(j, 4)", f'[ops."{name}"]'
    assert f"--declare it under {table} with `pure = true`" in refusal(text, schedule)
    after = applied(text, schedule, f"{table}\npure = true")
    assert after.count(name) - text.count(name) == 2 * 4
    assert not verify(text, after, examples=8, native=False).equivalent


def test_no_declaration_is_suggested_where_none_would_help():
    nest = kernel('affine.for %i = 0 to 9 { "my.region"() ({ "my.end"() : () -> () }) : () -> () }')
    assert refusal(nest, "parallelize(i)", '[ops."my.region"]\npure = true').endswith("may do anything")


@pytest.mark.parametrize("text", [GENERIC, CUSTOM])
@pytest.mark.parametrize("columns", ["12", "%n"])
def test_an_elementwise_op_takes_vectors(text, columns):
    text = text.replace("%j = 0 to 12", f"%j = 0 to {columns}").replace("@f(", "@f(%n: index, ")
    after = applied(text, "vectorize(j, 8)", '[ops."my.mul"]\nelementwise = true')
    *wide, _ = [line for line in after.splitlines() if "my.mul" in line]
    assert len(wide) == 2 and all("xf32>" in line and ("2 : i32}" in line or "a.py" in line) for line in wide)


def test_the_search_uses_what_is_declared():
    assert optimize(GENERIC.replace("12", "96"), Options(target="avx2")).text == GENERIC.replace("12", "96")
    options = Options(target="avx2", declare=declaring('[ops."my.mul"]\nelementwise = true'))
    assert "vectorize(j, 8" in optimize(parse(GENERIC.replace("12", "96")), options).schedules.dumps()


def test_a_declared_latency_enters_the_cost():
    chain = MATMUL.replace("arith.addf %c, %product", "my.add %c, %product")

    def latency(cycles):
        declared = declaring(f'[ops."my.add"]\nelementwise = true\nlatency = {cycles}')
        original = explore(chain.replace("12", "500"), Options(target="scalar", rules=[], declare=declared))[0].original
        return original.terms.latency, original.counted.latency

    assert all(slow > 3 * fast for slow, fast in zip(latency(40), latency(8), strict=True))


def looking_up(table):
    return kernel(
        f"""affine.for %i = 0 to 12 {{ affine.for %j = 0 to 12 {{
          %v = "my.lookup"(%j, {table}) : (index, memref<12x12xf32>) -> f32
          affine.store %v, %B[%i, %j]
        }} }}""",
        A="memref<12x12xf32>",
    )


def test_reads_and_writes_are_dependences():
    reads, writes = '[ops."my.lookup"]\nreads = [1]', '[ops."my.lookup"]\nwrites = [1]'
    assert "scf.if" in applied(looking_up("%A"), "interchange(i, j); vectorize(i, 4)", reads)
    assert "'my.lookup' at line 3" in refusal(looking_up("%B"), "interchange(i, j)", reads)
    assert "'my.lookup' at line 3 may touch" in refusal(looking_up("%A"), "interchange(i, j)", writes)


def test_verify_sees_what_a_declared_op_reads():
    before = looking_up("%B")
    after = before.replace("%i = 0 to 12 { affine.for %j", "%j = 0 to 12 { affine.for %i")
    assert verify(
        before, after, examples=8, native=False, declare=declaring('[ops."my.lookup"]\npure = true')
    ).equivalent
    assert verify(before, after, native=False, declare=declaring('[ops."my.lookup"]\nreads = [1]')).counterexample


MARKED = MATMUL.replace("} } }", "} {my.hint = 4} } }").replace("12", "96")


@pytest.mark.parametrize(
    ("policy", "changes", "keeps"), [("keep", True, True), ("drop", True, False), ("pin", False, True)]
)
def test_an_attribute_is_kept_dropped_or_pins_its_loop(policy, changes, keeps):
    options = Options(target="avx2", assume_no_alias=True, declare=declaring(f'[attributes]\n"my.hint" = "{policy}"'))
    result = optimize(MARKED, options)
    assert (result.text != MARKED, "my.hint" in result.text, result.remarks) == (changes, keeps, [])
    if policy == "keep":
        assert all(loop.attributes for loop in named(result.text, "affine.for") if loop.results)


def test_an_undeclared_attribute_says_how_to_declare_it():
    (remark,) = optimize(MARKED, Options(target="avx2")).remarks
    assert "'my.hint'" in remark.message and "--declare it under [attributes]" in remark.message


def test_a_target_can_declare_and_a_later_file_adds_to_it(tmp_path):
    path, schedule = saved(tmp_path, GENERIC), "--schedule=interchange(i, j)"
    target = saved(tmp_path, '\ufeffbase = "avx2"\r\n[ops."my.mul"] # größer\r\npure = true\r\n', "mine.toml")
    done = run("opt", path, "--target", target, schedule, "--verify")
    assert done.status == 0 and "equivalent" in done.err
    slow = saved(tmp_path, '[ops."my.mul"]\nlatency = 3', "slow.toml")
    assert output("opt", path, "--target", target, "--declare", slow, schedule) == done.out
    assert "pass it with --declare" in failure("opt", path, "--target", slow)


def test_a_nest_that_is_kept_says_what_would_help():
    (choice,) = optimize(GENERIC, Options(declare=declaring('[ops."my.mull"]\npure = true'))).choices
    assert 'under [ops."my.mul"]' in choice.message and 'is [ops."my.mull"] meant' in choice.message
    assert "--assume-no-alias" in optimize(MATMUL, Options(target="portable", rules=["interchange"])).choices[0].message


def test_verify_takes_the_declarations(tmp_path):
    path, ops = saved(tmp_path, GENERIC), saved(tmp_path, '[ops."my.mul"]\npure = true', "ops.toml")
    after = saved(tmp_path, output("opt", path, "--declare", ops, "--schedule=interchange(i, j)"), "after.mlir")
    assert "equivalent" in output("verify", path, after, "--declare", ops, "--examples=8")


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ("[ops.my.mul]\npure = true", "put a name that has dots in quotes"),
        ('[ops."my.mul"]\npuer = true', "ops.toml: [ops.\"my.mul\"]: 'puer' is not a key"),
        ('[ops."my.mul"]\npure = 1', "'pure' must be true or false"),
        ('[ops."my.mul"]\npure = true\nwrites = [0]', "touches no memory"),
        ('[ops."my.mul"]\nreads = [-1]', "operand positions from 0"),
        ('[ops."my.mul"]\nreads = [0]', 'in.mlir:6:14: error: [ops."my.mul"] says that it reads a memref as operand 0'),
        ('[ops."my.mul"]\nwrites = [2]', "which is missing here"),
        ('[ops."my.mul"]\nlatency = nan', "a number of cycles"),
        ('[ops."my.mul"]\nweights = { area = "big" }', "such as { area = 12 }"),
        ("[ops]\nmul = 3", "must be a table"),
        ('[attributes]\n"my.hint" = "copy"', 'use "keep", "drop" or "pin"'),
        ("[attributes]\nmy.hint = 'keep'", "put a name that has dots in quotes"),
        ("[op]", "neither of the tables"),
        ("[ops", "ops.toml: "),
    ],
)
def test_a_mistake_is_named(tmp_path, declared, message):
    assert message in failure("opt", saved(tmp_path, GENERIC), "--declare", saved(tmp_path, declared, "ops.toml"))
