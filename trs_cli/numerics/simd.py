# mypy: disable-error-code="misc, untyped-decorator"
"""Sixteen floats that a kernel treats as one number.

The bandit's matrices are so small that a compiler's own loops spend their time on starting and
stopping. A `Lanes` value stays in vector registers through a whole sum, on any processor.
It supports +, - and * with other lanes or a float, and exists only inside kernels.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from trs_cli.core.interfaces import Floats

LANES = 16


class Lanes(types.Type):
    pass


_TYPE = Lanes("Lanes")
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
register_model(Lanes)(lambda manager, lanes: models.PrimitiveModel(manager, lanes, _VECTOR))


def zeros(*shape: int) -> Floats:
    """An array for lanes: its last axis padded to hold whole ones, each aligned for speed."""
    padded = (*shape[:-1], -(-shape[-1] // LANES) * LANES)
    memory = np.zeros(math.prod(padded) + LANES)
    start = -(memory.ctypes.data // memory.itemsize) % LANES
    return memory[start : start - LANES].reshape(padded)


def _elementwise(emit: Callable[..., Any], *operands: Any) -> Any:
    """The signature and code of an operation that spreads any floats over all the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def spread(value: Any) -> Any:
            first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

        return emit(builder, *(v if v.type == _VECTOR else spread(v) for v in values))

    return _TYPE(*(_TYPE if kind == _TYPE else types.float64 for kind in operands)), generate


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, checked = signature.args[0], context.enable_boundscheck
    array = context.make_array(kind)(context, builder, values[0])
    *row, start = cgutils.unpack_tuple(builder, values[1])
    if checked:
        end = builder.add(start, start.type(LANES - 1))
        cgutils.get_item_pointer(context, builder, kind, array, [*row, end], boundscheck=True)
    first = cgutils.get_item_pointer(context, builder, kind, array, [*row, start])
    return builder.bitcast(first, _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The lanes that begin at array[index]."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8, typ=_VECTOR)

    return _TYPE(array, types.UniTuple(types.intp, array.ndim)), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.void(array, types.UniTuple(types.intp, array.ndim), lanes), generate


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    return _elementwise(lambda builder, lanes: lanes, number)


@intrinsic
def sqrt(typing: Any, lanes: Any) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        kind, name = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.sqrt.v{LANES}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [value])

    return _elementwise(emit, lanes)


@intrinsic
def where_above(typing: Any, left: Any, right: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` in the lanes where left > right, `otherwise` in the rest."""

    def emit(builder: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), yes, no)

    return _elementwise(emit, left, right, chosen, otherwise)


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def emit(builder: Any, a: Any, b: Any) -> Any:
            return getattr(builder, instruction)(a, b, flags=["contract"])

        return _elementwise(emit, left, right)

    def implement(left, right):  # type: ignore[no-untyped-def]  # must match the lambda
        return (lambda left, right: apply(left, right)) if _TYPE in (left, right) else None

    for symbol in operators:
        overload(symbol)(implement)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul)
