"""Random programs that print what they compute, to run in both the interpreter and mlir-runner."""

import itertools
import random

INTEGERS = {"i1": 1, "i5": 5, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}
FLOATS = {"f16": "i16", "f32": "i32", "f64": "i64"}
BINARY = "addi subi muli andi ori xori maxsi minsi maxui minui"
DIVISIONS = "divsi divui remsi remui ceildivsi ceildivui floordivsi"
INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
FLOAT_PREDICATES = "oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno"
ROWS, COLUMNS = 6, 12


class Builder:
    """Most statements are defined by construction: a test discards the programs in which one is not."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.values, self.names = [], [], itertools.count()
        self.element = self.random.choice(["i32", "f32", "i8", "f64"])
        self.grid_type = f"memref<{ROWS}x{COLUMNS}x{self.element}>"

    def pick(self, words):
        return self.random.choice(words.split() if isinstance(words, str) else list(words))

    def fresh(self):
        return f"%v{next(self.names)}"

    def let(self, text, type_=None):
        name = self.fresh()
        self.lines.append(f"{name} = {text}")
        if type_:
            self.values.append((name, type_))
        return name

    def constant(self, value, type_="index"):
        return self.let(f"arith.constant {value} : {type_}")

    def value(self, type_):
        known = [name for name, its_type in self.values if its_type == type_]
        if known and self.random.random() < 0.75:
            return self.pick(known[-6:])
        if type_ in FLOATS:
            number = self.pick([0.0, -0.0, 0.5, 2.5, -3.5, 6e4, 1e-7, *[self.random.uniform(-99, 99)] * 6])
            return self.constant(f"{number:.9e}", type_)
        half = 1 << INTEGERS[type_] - 1
        small = self.random.randrange(max(-half, -9), min(half, 10))
        return self.constant(self.pick([-half, half - 1, self.random.randrange(-half, half), small, small]), type_)

    def below(self, limit, type_="index"):
        return self.let(f"arith.remui {self.value(type_)}, {self.constant(limit, type_)} : {type_}")

    def integer(self):
        type_ = self.pick(list(INTEGERS)[1:])
        a, kind = self.value(type_), self.random.randrange(6)
        if kind == 0:
            odd = self.let(f"arith.ori {self.value(type_)}, {self.constant(1, type_)} : {type_}")
            self.let(f"arith.{self.pick(DIVISIONS)} {a}, {odd} : {type_}", type_)
        elif kind == 1:
            self.let(
                f"arith.{self.pick('shli shrsi shrui')} {a}, {self.below(INTEGERS[type_], type_)} : {type_}", type_
            )
        elif kind == 2:
            test = self.let(f"arith.cmpi {self.pick(INTEGER_PREDICATES)}, {a}, {self.value(type_)} : {type_}", "i1")
            self.let(f"arith.select {test}, {a}, {self.value(type_)} : {type_}", type_)
        elif kind == 3 and type_ != "index":
            self.let(f"math.{self.pick('ctlz cttz ctpop absi')} {a} : {type_}", type_)
        else:
            self.let(f"arith.{self.pick(BINARY)} {a}, {self.value(type_)} : {type_}", type_)

    def floating(self):
        type_ = self.pick(FLOATS)
        a, b, kind = self.value(type_), self.value(type_), self.random.randrange(6)
        if kind == 0:
            self.let(f"arith.cmpf {self.pick(FLOAT_PREDICATES)}, {a}, {b} : {type_}", "i1")
        elif kind == 1:
            self.let(f"math.{self.pick('absf ceil floor round roundeven trunc sqrt')} {a} : {type_}", type_)
        elif kind == 2 and type_ != "f16":
            self.let(f"math.fma {a}, {b}, {self.value(type_)} : {type_}", type_)
        else:
            self.let(f"arith.{self.pick('addf subf mulf divf remf maximumf minimumf')} {a}, {b} : {type_}", type_)

    def cast(self):
        source, target = self.random.sample([*INTEGERS, *FLOATS], 2)
        if "index" in (source, target):
            name = None if {source, target} & set(FLOATS) else self.pick("index_cast index_castui")
        elif source in FLOATS:
            name = ("extf" if source < target else "truncf") if target in FLOATS else "fptosi" * (target == "i64")
        elif target in FLOATS:
            name = self.pick("sitofp uitofp")
        else:
            name = self.pick("extsi extui") if INTEGERS[source] < INTEGERS[target] else "trunci"
        if name:
            self.let(f"arith.{name} {self.value(source)} : {source} to {target}", target)

    def affine(self):
        def term(name):
            return f"({name} * {self.random.randint(-5, 5)} + {self.random.randint(-9, 9)})"

        results = [f"{term('d0')} {self.pick('floordiv ceildiv mod')} {self.random.randint(1, 7)}", term("d1")]
        name = self.pick("apply min max")
        operands = [self.let(f"arith.subi {self.below(99)}, {self.constant(50)} : index") for _ in range(2)]
        joined = (" - " if name == "apply" else ", ").join(results)
        self.let(f"affine.{name} affine_map<(d0, d1) -> ({joined})>({', '.join(operands)})", "index")

    def memory(self):
        memref, type_, limits = "%grid", self.grid_type, (ROWS, COLUMNS)
        if (kind := self.random.randrange(3)) == 1:
            step, limits = self.random.randint(1, 3), (3, 3)
            type_ = f"memref<3x3x{self.element}, strided<[{COLUMNS}, {step}], offset: ?>>"
            corner = f"{self.below(ROWS - 2)}, {self.below(COLUMNS - 6)}"
            memref = self.let(f"memref.subview %grid[{corner}] [3, 3] [1, {step}] : {self.grid_type} to {type_}")
        elif kind == 2:
            type_, limits = f"memref<{ROWS * COLUMNS}x{self.element}>", (ROWS * COLUMNS,)
            memref = self.let(f"memref.collapse_shape %grid [[0, 1]] : {self.grid_type} into {type_}")
        place = f"{memref}[{', '.join(self.below(limit) for limit in limits)}] : {type_}"
        if self.random.random() < 0.5:
            self.lines.append(f"memref.store {self.value(self.element)}, {place}")
        else:
            self.let(f"memref.load {place}", self.element)

    def vector(self):
        element, lanes = self.element, self.random.randint(1, 7)
        type_, mask_type = f"vector<{lanes}x{element}>", f"vector<{lanes}xi1>"

        def place():
            return f"%grid[{self.below(ROWS)}, {self.below(COLUMNS - lanes + 1)}]"

        mask = self.let(f"vector.create_mask {self.below(lanes + 2)} : {mask_type}")
        spread = self.let(f"vector.broadcast {self.value(element)} : {element} to {type_}")
        listed = self.let(f"vector.from_elements {', '.join(self.value(element) for _ in range(lanes))} : {type_}")
        loaded = self.let(f"vector.load {place()} : {self.grid_type}, {type_}")
        masked_types = f"{self.grid_type}, {mask_type}, {type_}"
        masked = self.let(f"vector.maskedload {place()}, {mask}, {spread} : {masked_types} into {type_}")
        order = [self.random.randrange(2 * lanes) for _ in range(lanes)]
        mixed = self.let(f"vector.shuffle {listed}, {masked} {order} : {type_}, {type_}")
        name = self.pick("addf subf mulf" if element in FLOATS else BINARY)
        result = self.let(f"arith.{name} {loaded}, {mixed} : {type_}")
        self.lines.append(f"vector.store {result}, {place()} : {self.grid_type}, {type_}")
        self.lines.append(f"vector.maskedstore {place()}, {mask}, {listed} : {masked_types}")
        self.let(f"vector.extract {result}[{self.random.randrange(lanes)}] : {element} from {type_}", element)
        self.let(f"vector.reduction <add>, {result} : {type_} into {element}", element)

    def body(self, arguments, ending, type_, depth):
        visible = len(self.values)
        self.values += arguments
        self.statements(self.random.randint(1, 5), depth + 1)
        self.lines.append(f"{ending} {self.value(type_)} : {type_}\n}}")
        del self.values[visible:]

    def structured(self, depth):
        type_, kind = self.pick([*INTEGERS, *FLOATS]), self.random.randrange(3)
        index, carried, start = self.fresh(), self.fresh(), self.value(type_)
        lower, count, step = self.random.randint(-9, 9), self.random.randint(-2, 9), self.random.randint(1, 3)
        carries = f"iter_args({carried} = {start}) -> ({type_})"
        if kind == 0:
            result = self.let(f"scf.if {self.value('i1')} -> ({type_}) {{")
            self.body([], "scf.yield", type_, depth)
            self.lines.append("else {")
            self.body([], "scf.yield", type_, depth)
        elif kind == 1:
            result = self.let(f"affine.for {index} = {lower} to {lower + count} step {step} {carries} {{")
            self.body([(index, "index"), (carried, type_)], "affine.yield", type_, depth)
        else:
            counter, unsigned = self.pick("index i8 i32"), self.random.random() < 0.3
            lower += 125 * unsigned
            a, b, c = (self.constant(number, counter) for number in (lower, lower + count, step))
            header = f"scf.for {'unsigned' * unsigned} {index} = {a} to {b} step {c} {carries} : {counter} {{"
            result = self.let(header)
            self.body([(index, counter), (carried, type_)], "scf.yield", type_, depth)
        self.values.append((result, type_))

    def show(self, name, type_):
        """Floats are printed as their bits, and NaNs, whose bits are open, as one number."""
        if type_ in FLOATS:
            bits, is_nan = FLOATS[type_], self.let(f"arith.cmpf uno, {name}, {name} : {type_}")
            pattern = self.let(f"arith.bitcast {name} : {type_} to {bits}")
            name, type_ = self.let(f"arith.select {is_nan}, {self.constant(-1, bits)}, {pattern} : {bits}"), bits
        self.lines.append(f"vector.print {name} : {type_}")

    def statements(self, count, depth):
        kinds = [self.integer] * 3 + [self.floating] * 2 + [self.cast, self.cast, self.affine, self.memory, self.vector]
        for _ in range(count):
            known = len(self.values)
            if depth < 3 and self.random.random() < 0.15:
                self.structured(depth)
            else:
                self.pick(kinds)()
            for value in self.values[known:]:
                self.show(*value)


def random_function(seed):
    """The text of `@f<seed>`."""
    builder = Builder(seed)
    convert = "sitofp" if builder.element in FLOATS else "trunci"
    every_cell = f"affine.for %row = 0 to {ROWS} {{\naffine.for %column = 0 to {COLUMNS} {{"
    builder.lines += [
        f"func.func @f{seed}() {{",
        f"%grid = memref.alloca() : {builder.grid_type}",
        every_cell,
        "%at = affine.apply affine_map<(i, j) -> (i * 37 - j * 11)>(%row, %column)",
        "%wide = arith.index_cast %at : index to i64",
        f"%cell = arith.{convert} %wide : i64 to {builder.element}",
        f"affine.store %cell, %grid[%row, %column] : {builder.grid_type}\n}}\n}}",
    ]
    builder.statements(25, 0)
    builder.lines.append(every_cell)
    builder.show(builder.let(f"affine.load %grid[%row, %column] : {builder.grid_type}"), builder.element)
    return "\n".join([*builder.lines, "}\n}\nreturn\n}\n"])
