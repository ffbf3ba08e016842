"""Seeded random functions, made of programs/operations.h, give the same on the host and on each chip."""

import random

import pytest

pytestmark = pytest.mark.engine

INTEGERS = ("u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64")
FLOATS = ("f16", "f32", "f64")
PAIRS = ("u16", "f16", "f32")
VARIABLES = ("a", "b", "uniform")
ARRAY_SIZE = 8

# In each form, @ stands for another expression of the same type.
ARITHMETIC = ("add(@, @)", "subtract(@, @)", "multiply(@, @)", "add(multiply(@, @), @)", "-@")
CHOICES = ("least(@, @)", "greatest(@, @)", "least(greatest(@, @), @)", "called(@)")
ON_INTEGERS = (
    *("@ & @", "@ | @", "@ ^ @", "~@", "@ & @ | @", "quotient(@, @)", "modulo(@, @)", "high_product(@, @)"),
    *("shift_left(@, @)", "shift_right(@, @)", "shift_right(@, @) & @", "rotate(@, @)", "ones(@)"),
    *("leading_zeros(@)", "trailing_zeros(@)", "reversed(@)", "swapped(@)"),
    *("saturated_sum(@, @)", "saturated_difference(@, @)"),
)
ON_FLOATS = (
    *("magnitude(@)", "rounded_down(@)", "rounded_to_even(@)", "truncated(@)"),
    *("minimum(@, @)", "maximum(@, @)", "minimum(maximum(@, @), @)"),
)
# The GPU's f16 division and the host's f16 fma are not correctly rounded.
ON_WIDE_FLOATS = ("@ / @", "fused(@, @, @)", "fused(@, @, @)")
FLOAT_CONSTANTS = ("0.0", "1.0", "-1.0", "0.5", "2.0", "-4.0", "0.1", "1000.0", "3.0", "0.15915494")
# Seeds whose code from clang 17 is wrong on any GPU, as its disassembly shows.
MISCOMPILED = {
    (205, "-O1"): "an unsigned remainder of a sign-extended i16 is computed as if it had 15 bits",
    (333, "-O2"): "x < 0.0 ? x : 0.0 becomes v_min_f64, which gives -0 for -0",
}
# Likewise from clang 22, which keeps 16-bit values in halves of a register on gfx11.
MISCOMPILED_HALVES = {
    (212, "-O1"): "the block that computes one half of a pair is left empty",
    (310, "-O2"): "one half of a pair is never copied in, and still holds an i16",
    (328, "-O2"): "one half of a pair is never copied in, and still holds an earlier result",
    (337, "-O2"): "one half of a pair is never copied in, so a value is multiplied by itself",
}


class Writer:
    def __init__(self, seed):
        self.chance = random.Random(seed)

    def constant(self, kind):
        if kind in FLOATS:
            return self.chance.choice(FLOAT_CONSTANTS)
        bits = self.chance.choice((3, 5, 8, 16, 24, 32, 64))
        return f"{self.chance.choice((self.chance.getrandbits(bits), 2**bits - 1, 2 ** (bits - 1))):#x}"

    def variable(self, kind):
        return f"{self.chance.choice(VARIABLES)}_{kind}"

    def condition(self, depth):
        kind = self.chance.choice(INTEGERS + FLOATS)
        relation = self.chance.choice(("<", "<=", ">", ">=", "==", "!="))
        negation = self.chance.choice(("", "!"))
        return f"{negation}({self.variable(kind)} {relation} {self.expression(kind, depth)})"

    def pair(self, kind, depth):
        if depth == 0:
            return f"{kind}x2{{{self.expression(kind, 0)}, {self.expression(kind, 0)}}}"
        form = self.chance.choice((*ARITHMETIC, "(@).yx", "(@).xx"))
        return self.fill(form, lambda: f"({self.pair(kind, depth - 1)})")

    def expression(self, kind, depth):
        roll = self.chance.random()
        if depth == 0 or roll < 0.1:
            text = self.constant(kind) if self.chance.random() < 0.25 else self.variable(kind)
        elif roll < 0.3:
            text = f"convert<{kind}>({self.expression(self.chance.choice(INTEGERS + FLOATS), depth - 1)})"
        else:
            forms = ARITHMETIC + CHOICES + (ON_FLOATS if kind in FLOATS else ON_INTEGERS)
            forms += ON_WIDE_FLOATS if kind in ("f32", "f64") else ()
            form = f"{self.condition(0)} ? @ : @" if roll < 0.4 else self.chance.choice(forms)
            text = self.fill(form, lambda: self.expression(kind, depth - 1))
        return f"{kind}({text})"

    @staticmethod
    def fill(form, operand):
        first, *rest = form.split("@")
        return first + "".join(operand() + text for text in rest)

    def statement(self, depth):
        roll = self.chance.random()
        kind = self.chance.choice(INTEGERS + FLOATS * 2)
        if depth and roll < 0.1:
            return f"if ({self.condition(1)}) {self.block(depth - 1)} else {self.block(depth - 1)}"
        if depth and roll < 0.15:
            return f"for (u32 n = {self.expression('u32', 1)} % 4; n != 0; --n) {self.block(depth - 1)}"
        if roll < 0.25:
            write, read = (f"array[{self.expression('u32', 1)} % {ARRAY_SIZE}]" for _ in range(2))
            return f"{write} = {self.variable('u32')}; note(hash, {read});"
        if roll < 0.45 and kind in PAIRS:
            return f"{{ auto pair = {self.pair(kind, 2)}; note(hash, pair.x); note(hash, pair.y); }}"
        value = self.expression(kind, self.chance.randint(1, 3))
        # Most results are only noted, or the variables would soon all be 0 or NaN.
        return f"note(hash, {self.variable(kind)} = {value});" if roll > 0.8 else f"note(hash, {value});"

    def block(self, depth, length=3):
        return "{\n" + "\n".join(self.statement(depth) for _ in range(length)) + "\n}"

    def kernel(self, name, length):
        lines = [f"struct {name} {{ BOTH static u64 run(u64 thread, u64 group) {{"]
        lines.append(f"u64 hash = 0; u32 array[{ARRAY_SIZE}] = {{}};")
        for kind in INTEGERS + FLOATS:
            for variable in VARIABLES:
                seed = f"{'group' if variable == 'uniform' else 'thread'} + {self.chance.getrandbits(30)}"
                lines.append(f"{kind} {variable}_{kind} = input<{kind}>({seed});")
        return "\n".join([*lines, self.block(2, length), "return hash; } };"])


def kernels(seeds, length=30):
    texts = [Writer(seed).kernel(f"Seed{seed}", length) for seed in seeds]
    calls = "".join(f'compare<Seed{seed}>("seed {seed}");\n' for seed in seeds)
    return "\n".join([*texts, f"void compare_all() {{\n{calls}}}\n"])


def compare(gpus, seeds, level, *flags):
    gpus.write("kernels.h", kernels(seeds))
    gpus.compile("random", level, "-fwrapv", "-ffp-contract=off", *flags)
    gpus.check("./random")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_few(gpus, level):
    # With test_programs.py, the default run so meets every chip of trixie.
    compare(gpus.only("gfx90a", "gfx1030", "gfx1100"), range(3), level)


@pytest.mark.parametrize(("first", "level"), [(100, "-O0"), (200, "-O1"), (300, "-O2"), (400, "-O3")])
def test_many(each_chip, first, level):
    wrong = MISCOMPILED | (MISCOMPILED_HALVES if each_chip.suite == "experimental" else {})
    seeds = [seed for seed in range(first, first + 40) if (seed, level) not in wrong]
    compare(each_chip, seeds, level)


@pytest.mark.e2e
@pytest.mark.parametrize(("seed", "level"), MISCOMPILED)
def test_a_fault_of_the_compiler_is_not_hidden(gpus, seed, level):
    with pytest.raises(AssertionError, match=f"seed {seed} differs"):
        compare(gpus.only("gfx906", "gfx90a", "gfx1030"), [seed], level)


@pytest.mark.e2e
@pytest.mark.parametrize(("seed", "level"), MISCOMPILED_HALVES)
def test_a_fault_with_halves_goes_when_the_compiler_uses_whole_registers(gpus_of_suite, seed, level):
    gpus = gpus_of_suite("experimental").only("gfx1151")
    with pytest.raises(AssertionError, match=f"seed {seed} differs"):
        compare(gpus, [seed], level)
    compare(gpus, [seed], level, "-Xclang", "-target-feature", "-Xclang", "-real-true16")
