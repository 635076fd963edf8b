import pytest
from egglog.bindings import EggSmolError

from eqloop.egraph.agenda import Agenda
from eqloop.egraph.engine import Engine
from eqloop.egraph.rulebook import built_in_rules

N, M = '(Trips "n")', '(Trips "m")'
GIVEN = (f"(Multiple {N} 4)", f"(Multiple {M} 3)", "(Wanted 2)", "(Wanted 6)", "(Wanted 8)")


@pytest.fixture(scope="module")
def follows():
    engine = Engine(built_in_rules())

    def check(term, fact):
        engine.push(Agenda())
        engine.run(*GIVEN, term, "(run active 10)")
        try:
            engine.run(f"(check {fact.format(term)})")
        except EggSmolError as error:
            assert "Check failed" in str(error)
            return False
        finally:
            engine.run("(pop)")
        return True

    return check


@pytest.mark.parametrize(
    ("name", "value"), [("Add", 9), ("Sub", 5), ("Mul", 14), ("Div", 3), ("Mod", 1), ("Min", 2), ("Max", 7)]
)
def test_constants_fold(follows, name, value):
    assert follows(f"({name} (Num 7) (Num 2))", f"(= {{}} (Num {value}))")


@pytest.mark.parametrize(
    "term",
    [
        f"(Add (Num {2**63 - 1}) (Num 1))",
        f"(Mul (Num {2**62}) (Num 2))",
        "(Div (Num 1) (Num 0))",
        "(Mod (Num -7) (Num 2))",
    ],
)
def test_what_overflows_or_is_undefined_does_not_fold(follows, term):
    assert not follows(term, "(= {} (Num n))")


@pytest.mark.parametrize(
    ("term", "fact", "expected"),
    [
        (N, "(Divides 2 {})", True),
        (N, "(Divides 6 {})", False),
        (f"(Mul {N} {M})", "(Divides 6 {})", True),
        (f"(Mul {N} {M})", "(Divides 8 {})", False),
        (f"(Div {N} (Num 4))", "(Divides 2 {})", False),
        (N, "(Reaches {} 8)", True),
        ("(Num 6)", "(Reaches {} 6)", True),
        ("(Num 6)", "(Reaches {} 8)", False),
        (N, "(Leaves {} 8)", True),
        (N, "(Leaves {} 2)", False),
    ],
)
def test_what_is_known_of_a_count(follows, term, fact, expected):
    assert follows(term, fact) is expected
