"""Dot products of rows rounded to bytes, which take a quarter of float32's time. Importing this loads Numba.

A row's code is its direction at length 110, rounded. At that length neither a product of two codes, nor a sum of
two of its terms with one side shifted by 128, exceeds 16 bits. So no sum is ever widened.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from nodefold.runtime import inline
from nodefold.runtime.jit.simd import FEATURES, Vector, intrinsic

LENGTH = 110
# Added to the candidates' codes, since the processor multiplies an unsigned byte by a signed one.
SHIFT = 128
CODE_ROWS, CODE_LANES = 4, 32  # The queries and the candidates that are multiplied together, in registers.
RUN = 16  # The products in one register.
# Three standard deviations of the error in a product of two codes, each value of which is off by up to a half.
MARGIN = 3 * LENGTH * (2 / 12) ** 0.5

_BYTE, _SHORT, _INT, _LONG = (ir.IntType(bits) for bits in (8, 16, 32, 64))
_SUMS = ir.VectorType(_SHORT, RUN)
_PAIRS = ir.VectorType(_BYTE, 32)


@inline
def encode(rows: np.ndarray, row: int, code: np.ndarray) -> float:
    """Write a row's code as int32 values, and return what one unit of it stands for: NaN if it has no direction."""
    squares = np.float32(0)
    for column in range(rows.shape[1]):
        squares += rows[row, column] ** 2
    if not 1e-30 < squares < np.inf:
        for column in range(rows.shape[1]):
            code[column] = 0
        return np.float32(np.nan)  # type: ignore[return-value]
    scale = np.float32(LENGTH) / np.sqrt(squares)
    product = np.float32(0)
    for column in range(rows.shape[1]):
        rounded = np.rint(rows[row, column] * scale)
        product += rounded * rows[row, column]
        code[column] = np.int32(rounded)
    return squares / product  # type: ignore[return-value]


@intrinsic
def multiply_codes(typer: Any, block: Any, row: Any, panels: Any, panel: Any, out: Any) -> Any:
    """Set the int16 `out` to the products of `CODE_ROWS` queries from `row` with a panel, modulo 2¹⁶.

    `block` is uint32 (query, pair of columns), with the pair's two bytes twice over in each value.
    `panels` is uint8 (panel, pair of columns, candidate, column of the pair).
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        queries, candidates, products = (
            context.make_array(signature.args[i])(context, builder, values[i]) for i in (0, 2, 4)
        )
        first_row, number = (context.cast(builder, values[i], signature.args[i], types.int64) for i in (1, 3))
        pairs = builder.extract_value(queries.shape, 1)
        halves = CODE_LANES // _SUMS.count
        sums = [
            cgutils.alloca_once_value(builder, ir.Constant(_SUMS, None)) for _ in range(CODE_ROWS * halves)
        ]
        registers = builder.bitcast(candidates.data, _PAIRS.as_pointer())
        with cgutils.for_range(builder, pairs) as loop:
            start = builder.mul(builder.add(builder.mul(number, pairs), loop.index), _LONG(halves))
            places = [builder.gep(registers, [builder.add(start, _LONG(half))]) for half in range(halves)]
            unsigned = [builder.load(place, align=1) for place in places]
            for query in range(CODE_ROWS):
                place = builder.add(builder.mul(builder.add(first_row, _LONG(query)), pairs), loop.index)
                signed = _repeated(builder, builder.load(builder.gep(queries.data, [place])), _PAIRS)
                for half in range(halves):
                    total = sums[query * halves + half]
                    terms = _pair_products(builder, unsigned[half], signed)
                    builder.store(builder.add(builder.load(total), terms), total)
        results = builder.bitcast(products.data, _SUMS.as_pointer())
        for place, total in enumerate(sums):
            builder.store(builder.load(total), builder.gep(results, [_LONG(place)]), align=2)

    return types.void(block, row, panels, panel, out), emit


@intrinsic
def load_products(typer: Any, products: Any, offset: Any, excess: Any) -> Any:
    """Read `RUN` products as floats, less an int16 `excess` modulo 2¹⁶."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.gep(context.make_array(products)(context, builder, values[0]).data, [values[1]])
        found = builder.load(builder.bitcast(address, _SUMS.as_pointer()), align=2)
        difference = builder.sub(found, _repeated(builder, values[2], _SUMS))
        return builder.sitofp(difference, ir.VectorType(ir.FloatType(), RUN))

    return Vector(RUN)(products, types.int64, types.int16), emit


@intrinsic
def all_below(typer: Any, left: Any, right: Any) -> Any:
    """Tell whether each lane of one vector is below the other's. NaN is not."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered("<", *values), ir.IntType(left.lanes))
        return builder.icmp_signed("==", mask, mask.type(-1))

    return types.boolean(left, right), emit


def _repeated(builder: Any, value: Any, kind: Any) -> Any:
    """Fill a register of the given type with copies of an integer."""
    count = kind.count * kind.element.width // value.type.width
    single = builder.insert_element(ir.Constant(ir.VectorType(value.type, count), None), value, _INT(0))
    firsts = ir.Constant(ir.VectorType(_INT, count), None)
    return builder.bitcast(builder.shuffle_vector(single, single, firsts), kind)


def _pair_products(builder: Any, unsigned: Any, signed: Any) -> Any:
    """Multiply the bytes, and add each two neighbouring products. AVX2 has one instruction for it."""
    if "+avx2" in FEATURES:
        kind = ir.FunctionType(_SUMS, [_PAIRS, _PAIRS])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx2.pmadd.ub.sw")
        return builder.call(function, [unsigned, signed])
    left, right = builder.bitcast(unsigned, _SUMS), builder.bitcast(signed, _SUMS)
    eight = ir.Constant(_SUMS, [8] * _SUMS.count)
    high = builder.mul(builder.lshr(left, eight), builder.ashr(right, eight))
    left, right = builder.shl(left, eight), builder.shl(right, eight)
    return builder.add(high, builder.mul(builder.lshr(left, eight), builder.ashr(right, eight)))
