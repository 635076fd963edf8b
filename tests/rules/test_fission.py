from tests.rules.applying import applied, kernel, outline, refusal


def rows(ahead, inside):
    return kernel(f"affine.for %i = 1 to 11 {{\n{ahead}\naffine.for %j = 1 to 12 {{\n{inside}\n}} }}")


COPY = "%v = affine.load %A[%i, 0]\naffine.store %v, %A[%i, %j]"
SPREAD = rows("affine.store %x, %A[%i, 0]", COPY)


def test_each_side_of_the_cut_gets_a_loop():
    assert outline(applied(SPREAD, "fission(i, 2)")) == "[S][[S]]"


def test_the_second_part_has_a_name_for_further_steps():
    assert outline(applied(SPREAD, "fission(i, 2); unroll(i@2, 2)")) == "[S][[S][S]]"


def cube(subscripts):
    return kernel(f"""affine.for %i = 1 to 5 {{ affine.for %j = 1 to 5 {{
      %v = affine.load %A[{subscripts}]
      affine.store %v, %A[%i, %j, 0]
      affine.for %k = 1 to 5 {{ affine.store %x, %A[%i, %j, %k] }}
    }} }}""")


def test_a_loop_inside_that_holds_both_sides_is_cut_too():
    assert outline(applied(cube("%i, %j, 1"), "fission(i, 2)")) == "[[S]][[[S]]]"


def test_no_dependence_may_cross_the_cut_backwards():
    text = rows("%w = affine.load %A[%i - 1, 3]\naffine.store %w, %A[%i, 0]", COPY)
    reason = "the store at line 7 touches an element that the load at line 3 uses in a later iteration of %i"
    assert refusal(text, "fission(i, 2)") == reason


def test_nor_may_one_that_a_loop_inside_carries():
    assert refusal(cube("%i, %j - 1, 1"), "fission(i, 2)").endswith("in a later iteration of %j")


def test_no_value_may_cross_the_cut():
    text = rows("%v = affine.load %A[%i, 0]", "affine.store %v, %A[%i, %j]")
    assert refusal(text, "fission(i, 2)") == "%v is defined ahead of the cut and used after it"


def test_the_cut_must_be_inside_the_loop():
    assert refusal(SPREAD, "fission(j, 2)") == "%j does not have statements on both sides of run 2"
