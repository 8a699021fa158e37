"""Arithmetic that writes LLVM vector code instead of computing.

`a * b + c` on two `Vector`s appends instructions to the function being compiled. An ordinary Python
loop therefore unrolls, and a list of vectors lives in registers, which numba's own language cannot
express. `Code.loop` writes a real loop. Nothing here is tied to one instruction set.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba.core import cgutils

FLOAT, INT32, INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)


@dataclass(frozen=True)
class Index:
    """An integer known only when the code runs."""

    builder: Any
    value: Any

    def __add__(self, other: "Index | int") -> "Index":
        return Index(self.builder, self.builder.add(self.value, _integer(other)))

    def __mul__(self, other: "Index | int") -> "Index":
        return Index(self.builder, self.builder.mul(self.value, _integer(other)))

    def __floordiv__(self, other: int) -> "Index":
        return Index(self.builder, self.builder.udiv(self.value, _integer(other)))

    def __sub__(self, other: "Index | int") -> "Index":
        return Index(self.builder, self.builder.sub(self.value, _integer(other)))

    def __rsub__(self, other: int) -> "Index":
        return Index(self.builder, self.builder.sub(_integer(other), self.value))

    def __mod__(self, other: int) -> "Index":
        return Index(self.builder, self.builder.urem(self.value, _integer(other)))

    def below(self, other: "Index | int") -> "Index":
        """1 or 0."""
        holds = self.builder.icmp_signed("<", self.value, _integer(other))
        return Index(self.builder, self.builder.zext(holds, INT64))

    __radd__ = __add__
    __rmul__ = __mul__


Offset = Index | int


def _integer(number: Offset) -> Any:
    return number.value if isinstance(number, Index) else INT64(number)


@dataclass(frozen=True)
class Vector:
    """One register of float32. Every operation rounds as written, so results repeat to the bit."""

    code: "Code"
    value: Any

    def _with(self, operation: Any, other: "Vector | float") -> "Vector":
        return Vector(self.code, operation(self.value, self.code.vector(other).value))

    def __add__(self, other: "Vector | float") -> "Vector":
        return self._with(self.code.builder.fadd, other)

    def __sub__(self, other: "Vector | float") -> "Vector":
        return self._with(self.code.builder.fsub, other)

    def __mul__(self, other: "Vector | float") -> "Vector":
        return self._with(self.code.builder.fmul, other)

    def __truediv__(self, other: "Vector | float") -> "Vector":
        return self._with(self.code.builder.fdiv, other)

    def __neg__(self) -> "Vector":
        return Vector(self.code, self.code.builder.fneg(self.value))

    def times_plus(self, factor: "Vector | float", term: "Vector | float") -> "Vector":
        """self * factor + term, in one instruction where the processor has it."""
        values = [self.code.vector(part).value for part in (self, factor, term)]
        return Vector(
            self.code, self.code.call(f"llvm.fmuladd.v{self.code.width}f32", self.code.type, values)
        )

    def choose(
        self, sign: str, other: "Vector | float", yes: "Vector | float", no: "Vector | float"
    ) -> "Vector":
        """`yes` where `self sign other` holds, else `no`, as it is for NaN."""
        code = self.code
        holds = code.builder.fcmp_ordered(sign, self.value, code.vector(other).value)
        return Vector(code, code.builder.select(holds, code.vector(yes).value, code.vector(no).value))

    def at_least(self, bound: "Vector | float") -> "Vector":
        return self.choose(">", bound, self, bound)

    def at_most(self, bound: "Vector | float") -> "Vector":
        return self.choose("<", bound, self, bound)

    def low_bits_as_exponent(self) -> "Vector":
        builder, integers = self.code.builder, ir.VectorType(INT32, self.code.width)
        shifted = builder.shl(builder.bitcast(self.value, integers), integers([23] * self.code.width))
        return Vector(self.code, builder.bitcast(shifted, self.code.type))


class Total:
    """A running sum that may cross the turns of a `Code.loop`."""

    def __init__(self, start: Vector) -> None:
        self.code = start.code
        self.place = cgutils.alloca_once_value(self.code.builder, start.value)

    def get(self) -> Vector:
        return Vector(self.code, self.code.builder.load(self.place))

    def add_product(self, a: Vector, b: Vector) -> None:
        self.code.builder.store(a.times_plus(b, self.get()).value, self.place)


@dataclass(frozen=True)
class Memory:
    """A pointer into a float32 array. Offsets count floats and are not checked."""

    code: "Code"
    pointer: Any

    def __add__(self, offset: Offset) -> "Memory":
        return Memory(self.code, self.code.builder.gep(self.pointer, [_integer(offset)], inbounds=True))

    def _as_vector(self) -> Any:
        return self.code.builder.bitcast(self.pointer, self.code.type.as_pointer())

    def load(self) -> Vector:
        return Vector(self.code, self.code.builder.load(self._as_vector(), align=4))

    def store(self, vector: Vector) -> None:
        self.code.builder.store(vector.value, self._as_vector(), align=4)

    def broadcast(self) -> Vector:
        return self.code.broadcast(self.code.builder.load(self.pointer))

    def prefetch(self) -> None:
        self.code.call("llvm.prefetch.p0", ir.VoidType(), [self.pointer, INT32(0), INT32(3), INT32(1)])


class Code:
    """The function being written, with vectors of `width` floats."""

    def __init__(self, builder: Any, width: int) -> None:
        self.builder, self.width, self.type = builder, width, ir.VectorType(FLOAT, width)

    def vector(self, value: Vector | Offset | float) -> Vector:
        if isinstance(value, Index):
            return self.broadcast(self.builder.sitofp(value.value, FLOAT))
        return value if isinstance(value, Vector) else Vector(self, self.type([float(value)] * self.width))

    def counting(self) -> Vector:
        """0, 1, 2, ..."""
        return Vector(self, self.type([float(lane) for lane in range(self.width)]))

    def broadcast(self, scalar: Any) -> Vector:
        first = Vector(self, self.builder.insert_element(self.type(ir.Undefined), scalar, INT32(0)))
        return self._pick(first, first, [0] * self.width)

    def call(self, name: str, result: Any, values: Sequence[Any]) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), values)

    def _pick(self, a: Vector, b: Vector, lanes: Sequence[int]) -> Vector:
        picks = ir.VectorType(INT32, self.width)(list(lanes))
        return Vector(self, self.builder.shuffle_vector(a.value, b.value, picks))

    def sums(self, vectors: Sequence[Vector]) -> Vector:
        """Lane j is the sum of vectors[j], and further lanes are 0. Halving in pairs shares the shuffles."""
        width, lanes = self.width, range(self.width)
        # Shuffles within four neighbours are the cheap ones, so they go first, while there are many.
        within = [lane // 4 * 4 + lane % 2 * 2 + lane % 4 // 2 * width for lane in lanes]
        between = [lane // 4 * 8 + lane % 4 for lane in lanes]
        for level in range(width.bit_length() - 1):
            evens, gap = (within, 1) if level < 2 else (between, 4)
            odds = [lane + gap for lane in evens]
            pairs = zip(vectors[::2], [*vectors[1::2], self.vector(0)], strict=False)
            vectors = [self._pick(a, b, evens) + self._pick(a, b, odds) for a, b in pairs]
        return vectors[0]

    def element(self, array: Any, index: Offset) -> Any:
        """A pointer into a numba array."""
        return self.builder.gep(array.data, [_integer(index)])

    def barrier(self) -> None:
        """Keep LLVM from carrying stored values past this point in registers, of which there are too few."""
        self.builder.asm(ir.FunctionType(ir.VoidType(), []), "", "~{memory}", [], side_effect=True)

    def loop(self, count: Offset) -> Iterator[Index]:
        """`for i in code.loop(n)` writes its body once, to run n times."""
        with cgutils.for_range(self.builder, _integer(count)) as loop:
            yield Index(self.builder, loop.index)
            last = self.builder.block
        # The bodies are unrolled to fit the registers already; more only lengthens compilation.
        module = self.builder.module
        hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
        node = ir.MDValue(module, [hint], name=str(len(module.metadata)))
        node.operands = (node, hint)
        last.terminator.set_metadata("llvm.loop", node)

    def tiles(self, count: int, size: int, first: int = 0) -> Iterator[list[Offset]]:
        """`count` numbers in runs of `size`. Full runs share a loop, so the code stays short."""
        full, rest = divmod(count, size)
        starts: Iterator[Offset] = self.loop(full) if full > 1 else iter(range(full))
        for start in starts:
            yield [start * size + (first + index) for index in range(size)]
        if rest:
            yield [full * size + first + index for index in range(rest)]

    @contextlib.contextmanager
    def denormals_as_zero(self) -> Iterator[None]:
        """Saturated units and decayed weights reach numbers that x86 handles a hundred times slower."""
        if not self.builder.module.triple.startswith("x86_64"):
            yield
            return
        saved, changed = (cgutils.alloca_once(self.builder, INT32) for _ in range(2))
        self.call("llvm.x86.sse.stmxcsr", ir.VoidType(), [saved])
        self.builder.store(self.builder.or_(self.builder.load(saved), INT32(0x8040)), changed)
        self.call("llvm.x86.sse.ldmxcsr", ir.VoidType(), [changed])
        yield
        self.call("llvm.x86.sse.ldmxcsr", ir.VoidType(), [saved])
