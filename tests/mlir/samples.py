"""Small files with each kind of syntax. In all of them, the loop over %i runs 4 times."""

CONSTANTS = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n%c4 = arith.constant 4 : index"
LOOP = "scf.for %i = %c0 to %c4 step %c1"
USE = '"test.use"(%i) : (index) -> ()'


def function(body, before="", after=""):
    arguments = "%n: index, %x: f32, %b: i1, %m: memref<4xf32>"
    return f"{before}func.func @f({arguments}) {{\n{CONSTANTS}\n{body}\nreturn\n}}\n{after}"


def in_loop(body, before="", after=""):
    return function(f"{LOOP} {{\n{body}\n{USE}\n}}", before, after)


# mlir-opt reads these. Each holds one `test.use`.
CORE = {
    "locations": function(
        f"{LOOP} {{\n%y = arith.addf %x, %x : f32 loc(#here)\n"
        f'{USE} loc(fused["a", callsite("b" at "c")])\n}} loc(#here)',
        after='#here = loc("a.py":3:4)\n',
    ),
    "aliases": function(
        "affine.for %i = max #low()[%c0] to min #high()[%c4] {\n%y = affine.load %m[%i] : !buffer\n" + USE + "\n}",
        "#low = affine_map<()[s0] -> (s0, 0)>\n#top = affine_map<()[s0] -> (s0, 9)>\n#high = #top\n"
        "!buffer = memref<4xf32>\n",
    ),
    "inline maps and sets": function(
        "affine.for %i = max affine_map<() -> (0, -1)>() to min affine_map<() -> (4, 5)>() {\n"
        f"affine.if affine_set<(d0) : (d0 >= 1, d0 <= 2)>(%i) {{\n{USE}\n}}\n}}"
    ),
    "resources": in_loop(
        "%t = arith.constant dense_resource<blob> : tensor<1xi32>",
        after='{-#\n  dialect_resources: { builtin: { blob: "0x0400000007000000" } }\n#-}\n',
    ),
    "blocks around": function(
        f"cf.cond_br %b, ^loop(%x : f32), ^end\n^loop(%y: f32):\n{LOOP} {{\n{USE}\n}}\ncf.br ^end\n^end:"
    ),
    "blocks inside": in_loop(
        "%r = scf.execute_region -> f32 {\ncf.br ^first\n^last:\nscf.yield %y : f32\n"
        "^first:\n%y = arith.negf %x : f32\ncf.br ^last\n}"
    ),
    "generic loop": function(
        f'%r = "scf.for"(%c0, %c4, %c1, %x) ({{\n^bb0(%i: index, %s: f32):\n{USE}\n'
        '"scf.yield"(%s) : (f32) -> ()\n}) : (index, index, index, f32) -> f32'
    ),
    "generic op over lines": in_loop(
        '%r = "test.op"(%i,\n%x)\n<{a = 1}>\n({\n^bb0(%p: f32):\n"test.end"(%p) : (f32) -> ()\n}, {\n})\n'
        "{b = 2}\n: (index, f32)\n-> f32"
    ),
    "forall around": function(f"scf.forall (%p, %q) in (%n, 2) {{\n{LOOP} {{\n{USE}\n}}\n}}"),
    "forall inside": in_loop("scf.forall (%p) = (0) to (%i) step (2) {\n%y = arith.addi %p, %i : index\n}"),
    "while around": function(
        "%r = scf.while (%p = %n) : (index) -> index {\nscf.condition(%b) %p : index\n} do {\n^bb0(%q: index):\n"
        f"{LOOP} {{\n{USE}\n}}\nscf.yield %q : index\n}}"
    ),
    "while inside": in_loop(
        "%r = scf.while (%p = %i) : (index) -> index {\nscf.condition(%b) %p : index\n} do {\n^bb0(%p: index):\n"
        "scf.yield %p : index\n}"
    ),
    "unknown region around": function(
        f'"test.launch"() ({{\n{LOOP} {{\n{USE}\n}}\n"test.end"() : () -> ()\n}}) : () -> ()'
    ),
    "unknown region inside": in_loop(
        "linalg.generic {indexing_maps = [affine_map<(d) -> (d)>],\n"
        'iterator_types = ["parallel"]}\n// a comment\nouts(%m : memref<4xf32>)\n{\n'
        "^bb0(%p: f32):\n%y = arith.addf %p, %x : f32\nlinalg.yield %y : f32\n}"
    ),
    "broken header": function(
        f"%r =\nscf.for %i = %c0 to %c4 step %c1\niter_args(%s = %x)\n-> (f32)\n{{\n{USE}\nscf.yield %s\n: f32\n}}"
    ),
    "one line": function(f"{LOOP} {{ %y = arith.negf %x : f32 {USE} memref.store %y, %m[%i] : memref<4xf32> }}"),
    "result groups and odd names": in_loop(
        '%a:2, %c-1_i64, %shape.0:2, %7 = "test.many"() : () -> (i1, i8, i64, f32, f64, i1)\n'
        '"test.take"(%a#1, %c-1_i64, %shape.0#0, %7) : (i8, i64, f32, i1) -> ()'
    ),
    "dictionary after a region": function(f'{LOOP} {{\n{USE}\n}} {{test.note = "kept", "a key"}}'),
    "strings": in_loop(
        '"test.op"() {a = #a.text<"{ x <= %i ]">, b = "scf.for", c = @"a\\"}b", d = "// no comment"} : () -> ()'
    ),
    "comments": in_loop('// } %nothing "\n%y = arith.negf %x : f32 // scf.for {'),
    "types": in_loop('%y:2 = "test.op"() : () -> (vector<2x[2]xf32>, memref<4xf32, affine_map<(d) -> (d + 1)>>)'),
    "unsigned": function(
        "%lo = arith.constant 126 : i8\n%hi = arith.constant 130 : i8\n%by = arith.constant 1 : i8\n"
        'scf.for unsigned %i = %lo to %hi step %by : i8 {\n"test.use"(%i) : (i8) -> ()\n}'
    ),
}

# Custom syntax of dialects that nobody has, with the ops that it must be cut into.
FOREIGN = {
    "bare word continues": ("%r = a.fold %i\nwith(%x) : f32", ["a.fold"]),
    "colon and arrow continue": ("%r = a.op %i\n: (index)\n-> f32\na.next %r", ["a.op", "a.next"]),
    "newline after the equals sign": ("%r =\na.op %i : index", ["a.op"]),
    "nothing but a name": ("a.fence\na.barrier local\na.fence", ["a.fence", "a.barrier", "a.fence"]),
    "name without a dot": ("a.scope {\n%y = a.op %i\nyield %y\n}", ["a.scope", "a.op", "yield"]),
    "header defines": ("a.herd (%p, %q) in (%s = %i, %t = %n) {\na.use %p, %q, %s, %t\n}", ["a.herd", "a.use"]),
    "header uses": ("a.generic(%x : f32) {\n^body(%p: f32):\na.use %p, %x\n}", ["a.generic", "a.use"]),
    "iter_args on no loop": ("%r = a.scan iter_args(%s = %x) {\na.yield %s\n}", ["a.scan", "a.yield"]),
    "later regions": (
        "a.split(%i)\ndefault {\na.end %i\n}\npart0(%p: index) {\na.use %p\n} part1(%q: index) {\na.use %q\n} : i1",
        ["a.split", "a.end", "a.use", "a.use"],
    ),
    "dictionary, region, type": ("%r = a.op attributes {k = 1} {\na.end %i\n} : f32", ["a.op", "a.end"]),
    "dictionary like a region": ('a.op %i {\na.key = 1,\nb.flag\n}\na.op {"only a key"}', ["a.op", "a.op"]),
    "braces in an attribute": ("%r = a.op %i : !a.tile<#a.layout<{order = [1, 0]}>>", ["a.op"]),
    "values in types": ("%s = a.size %i\n%r = a.op %m : !a.buffer<*>{%s} -> %m", ["a.size", "a.op"]),
}
