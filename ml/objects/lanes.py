"""Sixteen float32 as one numba value, which LLVM maps to the machine's vector registers.

numba does not vectorise loops as short as a neighbour search has. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INDEX = ir.IntType(32)


class Lanes(types.Type):
    """Takes +, - and *, with its like or with a number."""


_lanes = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _widened(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments, with each plain number repeated in every lane."""

    def widen(value: Any, kind: Any) -> Any:
        number = context.cast(builder, value, kind, types.float32)
        first = builder.insert_element(_FLOATS(None), number, _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))

    kinds = zip(arguments, signature.args, strict=True)
    return [value if kind == _lanes else widen(value, kind) for value, kind in kinds]


def _arithmetic(function: Callable[..., Any], instruction: str) -> None:
    type_callable(function)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b = _widened(context, builder, signature, arguments)
        return getattr(builder, instruction)(a, b, flags=["contract"])

    for kinds in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
        lower_builtin(function, *kinds)(emit)


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


@intrinsic
def splat(_: Any, number: Any) -> Any:
    return _lanes(number), lambda *call: _widened(*call)[0]


@intrinsic
def item(_: Any, array: Any, at: Any) -> Any:
    """array[at], without the test for a negative index."""
    return types.float32(array, types.intp), lambda *call: call[1].load(_address(*call))


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """array[at : at + 16]"""
    return _lanes(array, types.intp), lambda *call: call[1].load(
        _address(*call), align=4, typ=_FLOATS
    )


@intrinsic
def store(_: Any, array: Any, at: Any, values: Any) -> Any:
    """array[at : at + 16] = values"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return types.void(array, types.intp, values), emit


@intrinsic
def gather(_: Any, array: Any, at: Any, offsets: Any) -> Any:
    """array[at + offsets]"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = _address(context, builder, signature, arguments)
        whole = builder.fptosi(arguments[2], ir.VectorType(_INDEX, WIDTH))
        values = _FLOATS(None)
        for lane in map(_INDEX, range(WIDTH)):
            value = builder.load(builder.gep(start, [builder.extract_element(whole, lane)]))
            values = builder.insert_element(values, value, lane)
        return values

    return _lanes(array, types.intp, offsets), emit


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """np.where(a < b, then, otherwise)"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, then, otherwise = _widened(context, builder, signature, arguments)
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _lanes(a, b, then, otherwise), emit


@intrinsic
def any_less(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *arguments), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(a, b), emit


@intrinsic
def total(_: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
        name = f"llvm.vector.reduce.fadd.v{WIDTH}f32"
        add = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add, [ir.FloatType()(-0.0), arguments[0]], fastmath=["reassoc"])

    return types.float32(values), emit
