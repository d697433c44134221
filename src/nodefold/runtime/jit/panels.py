"""Panels: runs of a row's columns that a kernel holds in registers, from float32 or bfloat16 arrays.

A panel is a tuple of vectors of 16 float32 values. A uint16 array holds bfloat16, the high half of a float32, so
integer instructions convert it, and give the same bytes on every processor. A panel's lanes may be in another
order than its columns, so it must be stored in the type that it was loaded from. `load_vector` keeps the order.
Offsets are as in `simd`.
Importing this module imports Numba.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from nodefold.runtime.jit.simd import REGISTER, Vector, _address, _as_vector, _call, intrinsic

_LANES = 16
CACHE_LINE = 64  # In bytes.
_INT = ir.IntType(32)
_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), _LANES), ir.VectorType(_INT, _LANES)
_HALVES, _PAIRS = ir.VectorType(ir.IntType(16), _LANES), ir.VectorType(_INT, _LANES // 2)
_HIGH_HALF = -(2**16)
# With narrow registers, parting the even columns from the odd ones takes half the instructions of widening them.
_IS_PARTED = REGISTER < _LANES


def _each(value: int, like: Any) -> Any:
    return ir.Constant(like.type, [value] * like.type.count)


def _lanes_from(first: int, count: int) -> Any:
    return ir.Constant(ir.VectorType(_INT, count), [*range(first, first + count)])


def _addresses(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Return a pointer to each vector, for the arguments (array, offset, panel)."""
    stored = _FLOATS if signature.args[0].dtype == types.float32 else _PAIRS if _IS_PARTED else _HALVES
    first = _address(context, builder, signature, values, stored)
    return [builder.gep(first, [_INT(number)]) for number in range(signature.args[2].count)]


def _decoded(builder: Any, stored: Any) -> Any:
    if stored.type == _HALVES:
        words = builder.zext(stored, _WORDS)
        return builder.bitcast(builder.shl(words, _each(16, words)), _FLOATS)
    if stored.type == _PAIRS:
        parted = builder.shl(stored, _each(16, stored)), builder.and_(stored, _each(_HIGH_HALF, stored))
        return builder.bitcast(builder.shuffle_vector(*parted, _lanes_from(0, _LANES)), _FLOATS)
    return stored


def _encoded(builder: Any, vector: Any, stored: Any) -> Any:
    """Round to the nearest value, and a tie away from zero, as `buffers.narrow` does."""
    if stored == _FLOATS:
        return vector
    words = builder.bitcast(vector, _WORDS)
    words = builder.add(words, _each(2**15, words))
    if stored == _HALVES:
        return builder.trunc(builder.lshr(words, _each(16, words)), _HALVES)
    even, odd = (builder.shuffle_vector(words, words, _lanes_from(first, 8)) for first in (0, 8))
    return builder.or_(builder.lshr(even, _each(16, even)), builder.and_(odd, _each(_HIGH_HALF, odd)))


@intrinsic
def zeros(typer: Any, model: Any) -> Any:
    """Return a panel with a vector for each item of the tuple `model`."""
    panel = types.UniTuple(Vector(_LANES), model.count)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_tuple(builder, panel, [ir.Constant(_FLOATS, None)] * model.count)

    return panel(model), emit


@intrinsic
def scaled(typer: Any, panel: Any, factor: Any) -> Any:
    """Return the panel times a number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        by = _as_vector(context, builder, values[1], factor, _LANES)
        vectors = cgutils.unpack_tuple(builder, values[0])
        return context.make_tuple(builder, panel, [builder.fmul(vector, by) for vector in vectors])

    return panel(panel, factor), emit


@intrinsic
def added(typer: Any, array: Any, offset: Any, panel: Any, factor: Any) -> Any:
    """Return the panel plus `factor` times the array's values."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        by = _as_vector(context, builder, values[3], factor, _LANES)
        loaded = [builder.load(at, align=2) for at in _addresses(context, builder, signature, values)]
        sums = [
            _call(builder, "llvm.fmuladd.v16f32", _FLOATS, [by, _decoded(builder, stored), total])
            for stored, total in zip(loaded, cgutils.unpack_tuple(builder, values[2]), strict=True)
        ]
        return context.make_tuple(builder, panel, sums)

    return panel(array, offset, panel, factor), emit


@intrinsic
def store(typer: Any, array: Any, offset: Any, panel: Any) -> Any:
    """Write the panel, in the array's type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vectors = cgutils.unpack_tuple(builder, values[2])
        for vector, at in zip(vectors, _addresses(context, builder, signature, values), strict=True):
            builder.store(_encoded(builder, vector, at.type.pointee), at, align=2)

    return types.void(array, offset, panel), emit


@intrinsic
def load_vector(typer: Any, array: Any, offset: Any) -> Any:
    """Read 16 values, in the order of their columns."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = _FLOATS if array.dtype == types.float32 else _HALVES
        return _decoded(builder, builder.load(_address(context, builder, signature, values, stored), align=2))

    return Vector(_LANES)(array, offset), emit


@intrinsic
def store_vector(typer: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write 16 values that are in the order of their columns."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        stored = _FLOATS if array.dtype == types.float32 else _HALVES
        at = _address(context, builder, signature, values, stored)
        builder.store(_encoded(builder, values[2], stored), at, align=2)

    return types.void(array, offset, vector), emit


@intrinsic
def prefetch(typer: Any, array: Any, offset: Any, panel: Any) -> Any:
    """Start to bring in the cache lines of as many values as the panel has."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = _address(context, builder, signature, values, ir.IntType(8))
        for byte in range(0, panel.count * _LANES * array.dtype.bitwidth // 8, CACHE_LINE):
            line = builder.gep(first, [_INT(byte)])
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), [line, _INT(0), _INT(3), _INT(1)])

    return types.void(array, offset, panel), emit
