"""Writing one function in LLVM's assembly language. Every number is a float32, or a vector of them."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

import numpy as np

from tonguereenact_engines.graph.backend import Comparison
from tonguereenact_engines.graph.indices import Index, Variable, fixed, varying
from tonguereenact_engines.llvm.functions import SERIES

_PREDICATES = {"==": "oeq", "!=": "une", "<": "olt", "<=": "ole", ">": "ogt", ">=": "oge"}
_MOST_PIECES = 5  # a vector that is spread over more loads than this is gathered


@dataclass(slots=True, eq=False)
class Value:
    code: "Code"
    name: str
    width: int = 1
    element: str = "float"

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    @property
    def type(self) -> str:
        return vector_type(self.width, self.element)

    def __add__(self, other: "Operand") -> "Value":
        return self.code.binary("fadd contract", self, other)

    def __sub__(self, other: "Operand") -> "Value":
        return self.code.binary("fsub contract", self, other)

    def __mul__(self, other: "Operand") -> "Value":
        return self.code.binary("fmul contract", self, other)

    def __truediv__(self, other: "Operand") -> "Value":
        return self.code.binary("fdiv arcp", self, other)

    def __rsub__(self, other: float) -> "Value":
        return self.code.number(other) - self

    def __rtruediv__(self, other: float) -> "Value":
        return self.code.number(other) / self

    def compare(self, test: Comparison, other: "Operand") -> "Value":
        return self.code.binary(f"fcmp {_PREDICATES[test]}", self, other, "i1")

    def choose(self, chosen: "Operand", otherwise: "Operand") -> "Value":
        """For the result of `compare`."""
        test, first, second = self.code.matched(self, chosen, otherwise)
        return self.code.value(f"select {test}, {first}, {second}", first.width, first.element)

    def at_least(self, bound: "Operand") -> "Value":
        return self.compare("<", bound).choose(bound, self)

    def at_most(self, bound: "Operand") -> "Value":
        return self.compare(">", bound).choose(bound, self)

    def apply(self, function: str) -> "Value":
        if function in SERIES:
            return SERIES[function](self)
        return self.code.call(f"{function}.{_suffix(self.width)}", [self], self.width)

    def power(self, exponent: "Operand") -> "Value":
        return (self.apply("log") * exponent).apply("exp")

    def cast(self, instruction: str, element: str) -> "Value":
        text = f"{instruction} {self} to {vector_type(self.width, element)}"
        return self.code.value(text, self.width, element)


Operand = Value | float


def vector_type(width: int, element: str = "float") -> str:
    return element if width == 1 else f"<{width} x {element}>"


class Code:
    """An instruction that was already written in this loop, or in one around it, is not written again."""

    def __init__(self) -> None:
        self.declarations: set[str] = set()
        self._slots: list[str] = []
        self._lines: list[str] = []
        self._written: dict[str, str] = {}
        self._sums: dict[tuple[tuple[Variable, int], ...], Value] = {}  # of the terms of addresses
        self._serials = count()
        self.loops: list[tuple[Index, int]] = []  # each open one's counter and end, from the outermost

    def body(self) -> str:
        return "\n".join([*self._slots, *self._lines, "ret void"])

    def do(self, statement: str) -> None:
        self._lines.append(statement)

    def value(self, instruction: str, width: int = 1, element: str = "float") -> Value:
        if instruction not in self._written:
            self._written[instruction] = self._fresh(instruction)
        return Value(self, self._written[instruction], width, element)

    def number(self, number: Operand, element: str = "float") -> Value:
        if isinstance(number, Value):
            return number
        if element != "float":
            return Value(self, str(int(number)), 1, element)
        return Value(self, "0x" + struct.pack(">d", np.float32(number)).hex())

    def matched(self, *operands: Operand) -> list[Value]:
        """The operands at one width."""
        values = [self.number(operand) for operand in operands]
        width = max([value.width for value in values])
        return [self.spread(value, width) for value in values]

    def spread(self, value: Value, width: int) -> Value:
        if value.width == width:
            return value
        text = f"insertelement <1 x {value.element}> poison, {value}, i32 0"
        single = f"<1 x {value.element}> {self.value(text).name}"
        return self.value(f"shufflevector {single}, {single}, {_whole([0] * width)}", width, value.element)

    def binary(self, instruction: str, first: Value, second: Operand, element: str = "") -> Value:
        left, right = self.matched(first, self.number(second, first.element))
        return self.value(f"{instruction} {left}, {right.name}", left.width, element or left.element)

    def call(self, intrinsic: str, arguments: Sequence[Value], width: int, element: str = "float") -> Value:
        head = f"{vector_type(width, element)} @llvm.{intrinsic}"
        self.declarations.add(f"declare {head}({', '.join(argument.type for argument in arguments)})")
        return self.value(f"call {head}({', '.join(map(str, arguments))})", width, element)

    def shuffle(self, first: Value, second: Value, lanes: Sequence[int]) -> Value:
        if len(lanes) == 1:
            return self.value(f"extractelement {first}, i32 {lanes[0]}", 1, first.element)
        return self.value(f"shufflevector {first}, {second}, {_whole(lanes)}", len(lanes), first.element)

    @contextmanager
    def loop(self, end: int, span: tuple[Index, Index] | None = None) -> Iterator[Index]:
        """Counts from 0 up to `end`, or over a `span` within that. It always runs at least once."""
        if end == 1:
            yield fixed(0)
            return
        first, stop = map(self.integer, span or (fixed(0), fixed(end)))
        slot = self.slot(first)
        label = f"loop{next(self._serials)}"
        self.do(f"br label %{label}\n{label}:")
        outside = dict(self._written), dict(self._sums)
        counter = self.recall(slot, first)
        self.loops.append((varying(Variable(counter.name, end - 1)), end))
        yield self.loops[-1][0]
        self.loops.pop()
        following = self.binary("add nuw nsw", counter, 1)
        self.keep(slot, following)
        again = self.binary("icmp slt", following, stop, "i1")
        self.do(f"br {again}, label %{label}, label %{label}.end\n{label}.end:")
        self._written, self._sums = outside

    def slot(self, start: Value) -> str:
        """A place for a value that changes from turn to turn of a loop. LLVM gives it a register."""
        name = f"%v{next(self._serials)}"
        self._slots.append(f"{name} = alloca {start.type}")
        self.keep(name, start)
        return name

    def keep(self, slot: str, value: Value) -> None:
        self.do(f"store {value}, ptr {slot}")

    def recall(self, slot: str, like: Value) -> Value:
        return Value(self, self._fresh(f"load {like.type}, ptr {slot}"), like.width, like.element)

    def integer(self, index: Index) -> Value:
        """An i64, or i32s where the lanes differ."""
        width = index.width
        element = "i64" if width == 1 else "i32"
        offsets = index.lanes(width)
        total = Value(self, str(offsets[0]) if width == 1 else _listed(offsets), width, element)
        for variable, factor in index.terms:
            term = Value(self, variable.name, variable.width, "i64" if variable.width == 1 else "i32")
            term = term if term.element == element else term.cast("trunc", element)
            total = self.binary("add nsw", self.binary("mul nsw", term, factor), total)
        return total

    def index(self, value: Value, size: int) -> Index:
        """A number as a position along an axis. Whatever it is, NaN included, the result lies inside."""
        inside = value.compare(">", 0).choose(value, 0).at_most(size - 1)
        whole = inside.cast("fptosi", "i64" if value.width == 1 else "i32")
        return varying(Variable(whole.name, size - 1, value.width))

    def clamped(self, index: Index, last: int) -> Index:
        value = self.integer(index)
        for test, bound in (("slt", 0), ("sgt", last)):
            limit = self.number(bound, value.element)
            value = self.binary(f"icmp {test}", value, limit, "i1").choose(limit, value)
        return varying(Variable(value.name, last, value.width))

    def divided(self, index: Index, divisor: int) -> tuple[str, str]:
        value = self.integer(index)
        return self.binary("udiv", value, divisor).name, self.binary("urem", value, divisor).name

    def load(self, base: str, at: Index, element: str = "float") -> Value:
        loaded = self._in_pieces(base, at, element) or self._gathered(base, at, element)
        return (
            loaded if element == "float" else loaded.cast("uitofp" if element == "i8" else "fpext", "float")
        )

    def load_pairs(self, base: str, at: Index) -> tuple[Value, Value]:
        """Each lane's float and the next. One load for each lane is twice as fast as two gathers."""
        start, offsets = self._scattered(base, at, "float")
        # Through memory, the lanes reach the address registers without a shuffle each.
        if offsets.name not in self._written:
            self._written[offsets.name] = self.slot(offsets)
        pairs = Value(self, "poison", at.width, "double")
        for lane in range(at.width):
            kept = self.value(f"getelementptr i32, ptr {self._written[offsets.name]}, i64 {lane}", 1, "ptr")
            offset = self.value(f"load volatile i32, {kept}", 1, "i32")
            place = self.value(f"getelementptr float, {start}, {offset}", 1, "ptr")
            pair = self.value(f"load double, {place}, align 4", 1, "double")
            pairs = self.value(f"insertelement {pairs}, {pair}, i32 {lane}", at.width, "double")
        floats = self.value(f"bitcast {pairs} to {vector_type(2 * at.width)}", 2 * at.width)
        first, second = (self.shuffle(floats, floats, range(half, floats.width, 2)) for half in (0, 1))
        return first, second

    def store(self, base: str, at: Index, value: Value) -> None:
        value, first = self.spread(value, at.width), at.offsets[0]
        if at.offsets == tuple(range(first, first + at.width)):
            self.do(f"store {value}, {self.address(base, at, first)}, align 4")
            return
        for lane, offset in enumerate(at.offsets):
            self.do(f"store {self.shuffle(value, value, [lane])}, {self.address(base, at, offset)}, align 4")

    def prefetch(self, base: str, byte: Index) -> None:
        """Start reading a line into the second cache. It may lie past the end."""
        self.declarations.add("declare void @llvm.prefetch.p0(ptr, i32, i32, i32)")
        line = self.address(base, byte, byte.offsets[0], "i8")
        self.do(f"call void @llvm.prefetch.p0({line}, i32 0, i32 2, i32 1)")

    def address(self, base: str, at: Index, offset: int, element: str = "float") -> Value:
        """Where `at` points if its own offsets are replaced by this one."""
        if at.terms not in self._sums:
            self._sums[at.terms] = self.integer(Index(at.terms))
        start = self.value(f"getelementptr {element}, ptr {base}, {self._sums[at.terms]}", 1, "ptr")
        return self.value(f"getelementptr {element}, {start}, i64 {offset}", 1, "ptr")

    def _in_pieces(self, base: str, at: Index, element: str) -> Value | None:
        """Lanes that lie near each other, as a few whole loads that read nothing beyond them."""
        if any(variable.width > 1 for variable, _ in at.terms):
            return None
        low, high = min(at.offsets), max(at.offsets)
        size = min(at.width, 1 << (high - low + 1).bit_length() - 1)
        starts: list[int] = []
        for offset in sorted(at.offsets):
            if not starts or offset >= starts[-1] + size:
                starts.append(min(offset, high - size + 1))
        if len(starts) > _MOST_PIECES:
            return None
        joined = None
        for start in starts:
            text = f"load {vector_type(size, element)}, {self.address(base, at, start, element)}, align 1"
            piece, lanes = self.value(text, size, element), [offset - start for offset in at.offsets]
            if lanes != list(range(size)):
                piece = self.shuffle(piece, piece, [lane if 0 <= lane < size else -1 for lane in lanes])
            picks = [index + at.width * (0 <= lane < size) for index, lane in enumerate(lanes)]
            joined = piece if joined is None else self.shuffle(joined, piece, picks)
        return joined

    def _scattered(self, base: str, at: Index, element: str) -> tuple[Value, Value]:
        """A pointer that the lanes share, and each lane's offset from it."""
        shared = Index(tuple(term for term in at.terms if term[0].width == 1), (min(at.offsets),))
        return self.address(base, shared, shared.offsets[0], element), self.integer(at + shared * -1)

    def _gathered(self, base: str, at: Index, element: str) -> Value:
        width, (start, offsets) = at.width, self._scattered(base, at, element)
        places = self.value(f"getelementptr {element}, {start}, {offsets}", width, "ptr")
        everywhere = self.spread(self.number(1, "i1"), width)
        arguments = [places, self.number(1, "i32"), everywhere, Value(self, "poison", width, element)]
        return self.call(f"masked.gather.{_suffix(width, element)}.v{width}p0", arguments, width, element)

    def _fresh(self, instruction: str) -> str:
        name = f"%v{next(self._serials)}"
        self.do(f"{name} = {instruction}")
        return name


def _suffix(width: int, element: str = "float") -> str:
    return f"v{width}" * (width > 1) + {"float": "f32", "half": "f16"}.get(element, element)


def _listed(numbers: Sequence[int]) -> str:
    return f"<{', '.join(f'i32 {number}' for number in numbers)}>"


def _whole(lanes: Sequence[int]) -> str:
    """A shuffle's mask, in which -1 is a lane that nothing reads."""
    return f"<{len(lanes)} x i32> {_listed(lanes).replace('-1', 'poison')}"
