"""Large and extreme inputs for the scale benchmark."""

from collections.abc import Callable, Sequence


def _affine(sizes: dict[str, int], arrays: dict[str, Sequence[int]], combine: str, *accesses: str) -> str:
    """The first access is read, combined with the others, which are %v1, %v2 and so on, and written back."""
    types = {name: f"memref<{'x'.join(map(str, shape))}xf32>" for name, shape in arrays.items()}
    places = [f"%{access} : {types[access.partition('[')[0]]}" for access in accesses]
    body = [f"%v{at} = affine.load {place}" for at, place in enumerate(places)]
    body += [f"{line} : f32" for line in combine.split("; ")] + [f"affine.store %r, {places[0]}"]
    loops = [f"affine.for %{index} = 0 to {size} {{" for index, size in sizes.items()]
    lines = ["  " * depth + loop for depth, loop in enumerate(loops, 1)]
    lines += ["  " * (len(loops) + 1) + line for line in body]
    lines += ["  " * depth + "}" for depth in range(len(loops), 0, -1)]
    return f"({', '.join(f'%{name}: {type_}' for name, type_ in types.items())}) {{\n" + "\n".join(lines)


_ADD_PRODUCT = "%p = arith.mulf %v1, %v2; %r = arith.addf %v0, %p"


def _saxpy(n: int) -> str:
    return _affine({"i": 9 * n}, {"y": [9 * n], "x": [9 * n], "a": [1]}, _ADD_PRODUCT, "y[%i]", "a[0]", "x[%i]")


def _transpose(n: int) -> str:
    arrays = {"B": [n, 96], "A": [96, n]}
    return _affine({"i": 96, "j": n}, arrays, "%r = arith.addf %v0, %v1", "B[%j, %i]", "A[%i, %j]")


def _stencil(n: int) -> str:
    combine = "%a = arith.addf %v1, %v2; %b = arith.addf %v3, %v4; %c = arith.addf %a, %b; %r = arith.mulf %v0, %c"
    reads = "A[%i, %j + 1]", "A[%i + 2, %j + 1]", "A[%i + 1, %j]", "A[%i + 1, %j + 2]"
    return _affine({"i": n, "j": n}, {"B": [n, n], "A": [n + 2, n + 2]}, combine, "B[%i, %j]", *reads)


def _matvec(n: int) -> str:
    return _affine(
        {"i": n, "j": 200}, {"y": [n], "A": [n, 200], "x": [200]}, _ADD_PRODUCT, "y[%i]", "A[%i, %j]", "x[%j]"
    )


def _matmul(n: int) -> str:
    arrays = {"C": [64, n], "A": [64, 80], "B": [80, n]}
    return _affine({"i": 64, "j": n, "k": 80}, arrays, _ADD_PRODUCT, "C[%i, %j]", "A[%i, %k]", "B[%k, %j]")


def _blur(n: int) -> str:
    arrays = {"B": [60, n], "A": [62, n + 2], "W": [3, 3]}
    accesses = "B[%y, %x]", "A[%y + %r0, %x + %s]", "W[%r0, %s]"
    return _affine({"y": 60, "x": n, "r0": 3, "s": 3}, arrays, _ADD_PRODUCT, *accesses)


def _scf(arguments: str, n: int, nest: str) -> str:
    constants = "".join(f"  %c{value} = arith.constant {value} : index\n" for value in (0, 1, n))
    return f"({arguments}) {{\n{constants}{nest}"


def _row_sums(n: int) -> str:
    nest = f"""\
  scf.for %i = %c0 to %rows step %c1 {{
    %total = scf.for %j = %c0 to %c{n} step %c1 iter_args(%sum = %zero) -> f32 {{
      %v = memref.load %A[%i, %j] : memref<?x{n}xf32>
      %next = arith.addf %sum, %v : f32
      scf.yield %next : f32
    }}
    memref.store %total, %y[%i] : memref<?xf32>
  }}"""
    return _scf(f"%A: memref<?x{n}xf32>, %y: memref<?xf32>, %rows: index, %zero: f32", n, nest)


def _parallel_relu(n: int) -> str:
    nest = f"""\
  scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %c{n}) step (%c1, %c1) {{
    %v = memref.load %A[%i, %j] : memref<?x{n}xf32>
    %r = arith.maximumf %v, %zero : f32
    memref.store %r, %A[%i, %j] : memref<?x{n}xf32>
  }}"""
    return _scf(f"%A: memref<?x{n}xf32>, %rows: index, %zero: f32", n, nest)


def _other_dialect(n: int) -> str:
    nest = f"""\
  scf.for %i = %c0 to %c{n} step %c1 {{
    %tile = device.fetch %queue[%i] : !device.tile
    device.launch %tile {{blocks = 4}} : !device.tile
  }}"""
    return _scf("%queue: !device.queue", n, nest)


KINDS: tuple[Callable[[int], str], ...] = (
    *(_saxpy, _transpose, _stencil, _matvec, _matmul, _blur),
    *(_row_sums, _parallel_relu, _other_dialect),
)


def _function(name: str, rest: str) -> str:
    return f"func.func @{name}{rest}\n  return\n}}\n"


def nests(count: int) -> str:
    """The kinds in turn, each time with another size, so that no two are solved as one."""
    return "".join(_function(f"f{at}", KINDS[at % len(KINDS)](100 + at // len(KINDS))) for at in range(count))


def products(count: int) -> str:
    """Matrix products that are large enough to be tiled and packed, each with other sizes."""

    def product(n: int) -> str:
        arrays = {"C": [n, n + 40], "A": [n, n + 80], "B": [n + 80, n + 40]}
        accesses = "C[%i, %j]", "A[%i, %k]", "B[%k, %j]"
        return _affine({"i": n, "k": n + 80, "j": n + 40}, arrays, _ADD_PRODUCT, *accesses)

    return "".join(_function(f"f{at}", product(500 + at)) for at in range(count))


def convolution() -> str:
    """Seven loops deep, in NHWC layout."""
    sizes = {"n": 4, "y": 28, "x": 28, "f": 64, "r0": 3, "s": 3, "c": 32}
    arrays = {"O": [4, 28, 28, 64], "I": [4, 30, 30, 32], "W": [3, 3, 32, 64]}
    accesses = "O[%n, %y, %x, %f]", "I[%n, %y + %r0, %x + %s, %c]", "W[%r0, %s, %c, %f]"
    return _function("conv", _affine(sizes, arrays, _ADD_PRODUCT, *accesses))


def dense_constant(size: int, hexadecimal: bool) -> str:
    """A global of about `size` bytes of text, and one nest."""
    count = size // 8
    value = f'"0x{"0000803F" * count}"' if hexadecimal else f"[{', '.join(['0.1234'] * count)}]"
    return f"memref.global constant @weights : memref<{count}xf32> = dense<{value}>\n" + nests(1)


def nested_regions(depth: int) -> str:
    return _function("f", "(%b: i1) {\n" + "scf.if %b {\n" * depth + "}\n" * depth)


def long_loop(count: int) -> str:
    return _function("f", _affine({"i": count}, {"x": [count]}, "%r = arith.negf %v0", "x[%i]"))
