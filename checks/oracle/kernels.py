"""Seeded HIP programs, each with what every line of its kernel must see in every work-item.

Each function has one caller, so each value follows from the work-item's number `t` and from `k`, the round of
the loop or the depth of the recursion that it is in.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

_HEAD = """\
#include <hip/hip_runtime.h>
#define CALLED __device__ __attribute__((noinline))
#define INLINED __device__ __attribute__((always_inline)) inline
struct Mixed { char tag; double weight; int pair[2]; };
typedef int Vector __attribute__((ext_vector_type(4)));
struct Large { int items[20]; };
struct Counter { int base; CALLED int method(int t); };
__device__ int device_number = 77;
__constant__ int constant_table[3] = {5, 6, 7};"""
_MAIN = """\
int main() {{
  int *out;
  if (hipMalloc(&out, 4096) != hipSuccess || hipDeviceSetLimit(hipLimitStackSize, 16384) != hipSuccess)
    return 1;
  known<<<2, {block}>>>(out, 42, Mixed{{'m', 2.5, {{8, 9}}}});
  return hipDeviceSynchronize();
}}"""
_UNBOUNDED = 1 << 30


@dataclass(frozen=True)
class Formula:
    """(times * t + plus) % modulo + step * k"""

    times: int
    plus: int
    modulo: int = _UNBOUNDED
    step: int = 0

    def __str__(self) -> str:
        text = f"(t * {self.times} + {self.plus})"
        text = text if self.modulo == _UNBOUNDED else f"({text} % {self.modulo})"
        return f"({text} + {self.step} * k)" if self.step else text


@dataclass(frozen=True)
class Guard:
    """A work-item comes here only if low <= (t % modulo) - step * k < high."""

    modulo: int
    low: int
    high: int
    step: int = 0


@dataclass(frozen=True)
class Line:
    values: dict[str, Formula]
    guards: tuple[Guard, ...]
    is_statement: bool
    loop: int | None
    """The first line of the body of the loop that it is in."""


@dataclass
class Kernel:
    block: int
    """The work-items in each of the two work-groups."""
    focus: int
    """A work-item of the wave to step."""
    source: str = ""
    lines: dict[int, Line] = field(default_factory=dict)


@dataclass
class _Function:
    """A function while it is written. Its lines are numbered later, since callees come first."""

    values: dict[str, Formula]
    guards: tuple[Guard, ...]
    text: list[tuple[str, Line]] = field(default_factory=list)
    loop: int | None = None

    def write(self, text: str, *, is_statement: bool = True) -> None:
        self.text.append((text, Line(dict(self.values), self.guards, is_statement, self.loop)))

    def declare(self, text: str, values: dict[str, Formula]) -> None:
        self.write(text)
        self.values |= values

    @contextmanager
    def scope(self, opening: str, *guards: Guard) -> Iterator[None]:
        """A block whose values are all used at its end, so that the optimiser keeps them as long."""
        outer = dict(self.values), self.guards
        self.write(f"{opening} {{", is_statement=False)
        self.guards += guards
        yield
        self.write(f"sum += {' + '.join(name for name in self.values if name not in outer[0]) or 1};")
        self.values, self.guards = outer
        self.loop = None
        self.write("}", is_statement=False)


class _Writer:
    def __init__(self, seed: int, functions: int) -> None:
        self.random = random.Random(seed)
        self.functions_left = functions
        self.finished: list[_Function] = []
        self.names = 0

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def formula(self, modulo: int = _UNBOUNDED) -> Formula:
        return Formula(self.random.randrange(1, 90), self.random.randrange(1000), modulo)

    def variable(self, into: _Function) -> None:
        name, one, two, small = self.name("v"), self.formula(), self.formula(), self.formula(100)
        scalar = self.random.choice(["int", "unsigned", "long", "float", "double"])
        narrow = self.random.choice(["char", "short"])
        kinds = [
            (f"{scalar} {name} = {one};", {name: one}),
            (f"{narrow} {name} = {small};", {name: small}),
            (f"int {name}[3] = {{{one}, 0, {two}}};", {f"{name}[0]": one, f"{name}[2]": two}),
            (f"alignas(64) int {name}[2] = {{{one}, {two}}};", {f"{name}[1]": two}),
            (
                f"Mixed {name} = {{char{small}, double{one}, {{1, {two}}}}};",
                {f"{name}.tag": small, f"{name}.weight": one, f"{name}.pair[1]": two},
            ),
            (
                f"Vector {name} = {{{one}, 1, 2, {two}}};",
                {f"{name}[0]": one, f"{name}[3]": two},
            ),
        ]
        into.declare(*self.random.choice(kinds))

    def branch(self, into: _Function, depth: int) -> None:
        modulo = self.random.randrange(2, 8)
        split = self.random.randrange(1, modulo)
        with into.scope(f"if (t % {modulo} < {split})", Guard(modulo, 0, split)):
            self.statements(into, depth + 1)
        if self.random.random() < 0.5:
            with into.scope("else", Guard(modulo, split, modulo)):
                self.variable(into)

    def loop(self, into: _Function) -> None:
        name, formula = self.name("v"), replace(self.formula(), step=7)
        with into.scope("for (int k = 0; k <= t % 3; k++)", Guard(3, 0, 3, step=1)):
            into.loop = len(into.text)
            into.values["k"] = Formula(0, 0, step=1)
            into.declare(f"int {name} = {formula};", {name: formula})

    def call(self, into: _Function) -> None:
        """Write a function, and its one call."""
        self.functions_left -= 1
        name, local, one, two = self.name("f"), self.name("v"), self.formula(), self.formula()
        parameter, declaration, argument, seen = self.random.choice(
            [
                ("T x", "double {} = {};", "{}", "x"),
                ("int *x", "int {} = {};", "&{}", "*x"),
                ("const long &x", "long {} = {};", "{}", "x"),
                ("Mixed x", "Mixed {} = {{1, 2, {{3, {}}}}};", "{}", "x.pair[1]"),
                ("Large x", "Large {0}; {0}.items[19] = {1};", "{}", "x.items[19]"),
            ]
        )
        into.write(declaration.format(local, one))
        callee = _Function({"t": Formula(1, 0), seen: one, "y": two, "*slot": _SLOT}, into.guards)
        template = "template <typename T> " if parameter == "T x" else ""
        kind = self.random.choice(["CALLED", "CALLED", "INLINED"])
        self.body(callee, f"{template}{kind} int {name}(int t, {parameter}, int y, int *slot)")
        into.write(f"sum += {name}(t, {argument.format(local)}, {two}, slot);")

    def recursion(self, into: _Function) -> None:
        name, formula = self.name("recurse"), replace(self.formula(), step=11)
        values = {"t": Formula(1, 0), "k": Formula(0, 0, step=1)}
        callee = _Function(values, (*into.guards, Guard(3, 0, 3, step=1)))
        callee.write(f"CALLED int {name}(int t, int k) {{", is_statement=False)
        callee.declare(f"int own = {formula}, sum = 0;", {"own": formula})
        with callee.scope("if (k < t % 3)", Guard(3, 1, 3, step=1)):
            callee.write(f"sum += {name}(t, k + 1);")
        self.finish(callee, "return sum ^ own;")
        into.write(f"sum += {name}(t, 0);")

    def rarities(self, into: _Function) -> None:
        """A method with a huge frame, arguments that spill to the stack, and an object that is returned."""
        one, two, own = self.formula(), self.formula(), {"t": Formula(1, 0)}
        method = _Function(own | {"base": one}, into.guards)
        method.write("CALLED int Counter::method(int t) {", is_statement=False)
        method.declare(f"volatile int huge[1100]; huge[1099] = {two};", {"huge[1099]": two})
        self.finish(method, "return base + huge[1099];")
        into.write(f"sum += Counter{{{one}}}.method(t);")

        many = _Function(own | {"a0": one, "a33": two}, into.guards)
        parameters = ", ".join(f"int a{number}" for number in range(34))
        many.write(f"CALLED int many(int t, {parameters}) {{", is_statement=False)
        self.finish(many, "return t + a0 + a33;")
        into.write(f"sum += many(t, {one}, {'0, ' * 32}{two});")

        maker = _Function(dict(own), into.guards)
        maker.write("CALLED Large make(int t) {", is_statement=False)
        maker.declare(f"Large made; made.items[19] = {one};", {"made.items[19]": one})
        maker.write("made.items[0] = t;")
        self.finish(maker, "return made;")
        into.write("sum += make(t).items[19];")

    def finish(self, function: _Function, last_statement: str) -> None:
        function.write(last_statement)
        function.write("}", is_statement=False)
        self.finished.append(function)

    def statements(self, into: _Function, depth: int = 0) -> None:
        self.variable(into)
        for _ in range(2 - depth):
            roll = self.random.random()
            if roll < 0.45:
                self.branch(into, depth)
            elif roll < 0.6:
                self.loop(into)
            else:
                self.variable(into)
        if self.functions_left > 0 and self.random.random() < 0.7:
            self.call(into)

    def body(self, function: _Function, signature: str) -> None:
        function.write(f"{signature} {{", is_statement=False)
        function.write("int sum = 0;")
        self.statements(function)
        self.finish(function, f"return sum + {' + '.join(function.values)};")

    def kernel(self, block: int, rarities: bool) -> None:
        fixed = {
            "n": 42,
            "mixed.pair[1]": 9,
            "device_number": 77,
            "constant_table[2]": 7,
            "blockDim.x": block,
        }
        values = {name: Formula(0, value) for name, value in fixed.items()}
        kernel = _Function(values | {"threadIdx.x": Formula(1, 0, block)}, ())
        kernel.write('extern "C" __global__ void known(int *out, int n, Mixed mixed) {', is_statement=False)
        kernel.write(f"__shared__ int shared[{block}];", is_statement=False)
        kernel.declare("int t = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;", {"t": Formula(1, 0)})
        kernel.write(f"int *slot = &shared[t % {block}];")
        kernel.declare(f"*slot = {_SLOT};", {"*slot": _SLOT, "shared[threadIdx.x]": _SLOT})
        stored = self.formula()
        kernel.declare(f"out[512 + t] = {stored};", {"out[512 + t]": stored})
        self.statements(kernel)
        self.recursion(kernel)
        while self.functions_left > 0:
            self.call(kernel)
        if rarities:
            self.rarities(kernel)
        self.finish(
            kernel, f"out[t] = sum + {' + '.join(name for name in kernel.values if '.' not in name)};"
        )


_SLOT = Formula(3, 1000)
"""What a work-item keeps in its own slot of shared memory."""


def make_kernel(seed: int, functions: int, *, rarities: bool = False) -> Kernel:
    """A program whose kernel calls this many functions, and a recursive one."""
    writer = _Writer(seed, functions)
    block = writer.random.randrange(70, 128)
    kernel = Kernel(block, focus=writer.random.randrange(2 * block))
    writer.kernel(block, rarities)
    source = _HEAD.splitlines()
    for function in writer.finished:
        first = len(source) + 1
        for number, (text, line) in enumerate(function.text, first):
            source.append(text)
            kernel.lines[number] = replace(line, loop=None if line.loop is None else first + line.loop)
    kernel.source = "\n".join([*source, _MAIN.format(block=block), ""])
    return kernel
