"""Vectors for numba kernels, as portable LLVM IR.

numba widens integer arithmetic to 64 bits and will not vectorise a loop that gathers, so the hot
kernels say what they mean with `Lanes` values. Arithmetic, bitwise and comparison operators work
lane by lane, keep the lanes' type, and spread a scalar over all lanes. LLVM picks the instructions:
AVX2, AVX-512, NEON or whatever else the processor has. Nothing here checks a bound.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

_INT32 = ir.IntType(32)
# An intrinsic is declared with numba's types and called with values, so it has no one signature.
intrinsic: Any = extending.intrinsic


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int):
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes):
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _pick(builder: Any, vector: Any, order: Iterable[int], other: Any = None) -> Any:
    indices = list(order)
    mask = ir.Constant(ir.VectorType(_INT32, len(indices)), indices)
    return builder.shuffle_vector(vector, vector if other is None else other, mask)


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    scalar = context.cast(builder, value, kind, lanes.dtype)
    vector = builder.insert_element(context.get_constant_null(lanes), scalar, _INT32(0))
    return _pick(builder, vector, [0] * lanes.count)


def _common(*kinds: Any) -> Lanes | None:
    """The one Lanes type among operands that are otherwise numbers."""
    others = {kind for kind in kinds if not isinstance(kind, types.Number)}
    return others.pop() if len(others) == 1 and isinstance(next(iter(others)), Lanes) else None


def _define(function: Any, emit: Callable[..., Any], compares: bool = False) -> None:
    def typer(a: Any, b: Any) -> Lanes | None:
        lanes = _common(a, b)
        return Lanes(types.boolean, lanes.count) if lanes and compares else lanes

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = next(kind for kind in signature.args if isinstance(kind, Lanes))
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, lanes.dtype, *(_spread(context, builder, *p, lanes) for p in pairs))

    type_callable(function)(lambda context: typer)
    for operands in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
        lower_builtin(function, *operands)(lower)


def _instruction(integer: str, real: str = "") -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
        if isinstance(dtype, types.Float):
            return getattr(builder, real)(a, b, flags=["contract"])
        return getattr(builder, "ashr" if integer == "lshr" and dtype.signed else integer)(a, b)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
        if isinstance(dtype, types.Float):
            return builder.fcmp_ordered(symbol, a, b)  # false for NaN
        return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(symbol, a, b)

    return emit


for _name, _emit in {
    "add": _instruction("add", "fadd"),
    "sub": _instruction("sub", "fsub"),
    "mul": _instruction("mul", "fmul"),
    "truediv": _instruction("", "fdiv"),
    "and_": _instruction("and_"),
    "or_": _instruction("or_"),
    "lshift": _instruction("shl"),
    "rshift": _instruction("lshr"),
}.items():
    _define(getattr(operator, _name), _emit)
for _name, _symbol in {"lt": "<", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), _comparison(_symbol), compares=True)


@intrinsic
def where(_: Any, mask: Lanes, a: Any, b: Any) -> Any:
    """`a` in the lanes where `mask` holds and `b` in the others. One of them may be a scalar."""
    lanes = a if isinstance(a, Lanes) else b

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = _spread(context, builder, args[1], a, lanes)
        return builder.select(args[0], first, _spread(context, builder, args[2], b, lanes))

    return lanes(mask, a, b), emit


@intrinsic(prefer_literal=True)
def spread(_: Any, value: Any, count: Any) -> Any:
    """A constant `count` of lanes that all hold one number."""
    lanes = Lanes(types.unliteral(value), count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _spread(context, builder, args[0], lanes.dtype, lanes)

    return lanes(lanes.dtype, count), emit


def _element(context: Any, builder: Any, kind: Any, args: Any, lanes: Lanes) -> Any:
    data = context.make_array(kind)(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), context.get_value_type(lanes).as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, count: Any) -> Any:
    """A constant `count` of elements, from `index` on, of a contiguous array taken as flat."""
    lanes = Lanes(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_element(context, builder, array, args, lanes), align=1)

    return lanes(array, types.intp, count), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Lanes) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _element(context, builder, array, args, lanes), align=1)

    return types.void(array, types.intp, lanes), emit


@intrinsic(prefer_literal=True)
def gather(_: Any, address: Any, offsets: Any, index: Any, count: Any, dtype: Any) -> Any:
    """The values at `address` plus each of `offsets[index : index + count]`, which count bytes."""
    lanes = Lanes(dtype.instance_type, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        base = builder.inttoptr(args[0], cgutils.voidptr_t)
        first = builder.gep(context.make_array(offsets)(context, builder, args[1]).data, [args[2]])
        vector = context.get_constant_null(lanes)
        for lane in map(_INT32, range(lanes.count)):
            offset = builder.zext(builder.load(builder.gep(first, [lane])), cgutils.intp_t)
            pointer = builder.bitcast(builder.gep(base, [offset]), vector.type.element.as_pointer())
            vector = builder.insert_element(vector, builder.load(pointer, align=1), lane)
        return vector

    return lanes(types.intp, offsets, types.intp, count, dtype), emit


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    """Ask for the cache line at `address`, and do not wait for it. Any address is harmless."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        read, keep, data = map(_INT32, (0, 3, 1))
        builder.call(function, [builder.inttoptr(args[0], cgutils.voidptr_t), read, keep, data])

    return types.void(types.intp), emit


@intrinsic
def cast(_: Any, lanes: Lanes, dtype: Any) -> Any:
    """Floats to signed integers, towards zero; or unsigned integers to another width."""
    result = Lanes(dtype.instance_type, lanes.count)
    name = "zext" if result.dtype.bitwidth > lanes.dtype.bitwidth else "trunc"
    name = "fptosi" if isinstance(lanes.dtype, types.Float) else name

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, name)(args[0], context.get_value_type(result))

    return result(lanes, dtype), emit


@intrinsic
def view(_: Any, lanes: Lanes, dtype: Any) -> Any:
    """The same bits as lanes of another type, like `ndarray.view`."""
    element = dtype.instance_type
    result = Lanes(element, lanes.count * lanes.dtype.bitwidth // element.bitwidth)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(result))

    return result(lanes, dtype), emit


@intrinsic
def bits(_: Any, mask: Lanes) -> Any:
    """A comparison's result as an integer, with lane 0 in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.count)), ir.IntType(64))

    return types.int64(mask), emit


def _bit_counter(name: str, *flags: Any) -> Any:
    @intrinsic
    def count(_: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, name)(args[0], *flags)

        return types.int64(types.int64), emit

    return count


count_bits = _bit_counter("ctpop")
lowest_bit = _bit_counter("cttz", cgutils.false_bit)


def shuffler(order: Iterable[int | None]) -> Any:
    """Make a function that rearranges lanes: lane i gets lane `order[i]`, or zero for None."""
    fixed = list(order)

    @intrinsic
    def shuffle(_: Any, lanes: Lanes) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            indices = [lanes.count if index is None else index for index in fixed]
            return _pick(builder, args[0], indices, context.get_constant_null(lanes))

        return Lanes(lanes.dtype, len(fixed))(lanes), emit

    return shuffle
