"""Short float32 vectors for kernels, which stay in registers where an array's loop would go through memory.

LLVM lowers a vector of any length to what the processor has. Offsets count elements from the start of
an array's data and are not checked. Importing this module imports Numba.
"""

import operator
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from llvmlite import binding, ir
from numba import extending
from numba.core import cgutils, codegen, config, types
from numba.extending import lower_builtin, models, register_model, type_callable

from nodefold.errors import InputError

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLAGS = ("contract",)  # Sums keep their order, so a result does not depend on the vectors' length.

# What Numba compiles for: this processor, unless NUMBA_CPU_NAME and NUMBA_CPU_FEATURES name another.
PROCESSOR = vars(config)["CPU_NAME"] or binding.get_host_cpu_name()
FEATURES = vars(config)["CPU_FEATURES"]
FEATURES = codegen.get_host_cpu_features() if FEATURES is None else FEATURES

# The values in one register. Elsewhere than on AVX-512, 8 fill one register or two.
# Either width runs on any processor, so tests choose one with NODEFOLD_LANES.
_LANES = os.environ.get("NODEFOLD_LANES") or ("16" if "+avx512f" in FEATURES else "8")
if _LANES not in ("8", "16"):
    raise InputError(f"NODEFOLD_LANES must be 8 or 16, not {_LANES!r}. Unset it to suit the processor.")
REGISTER = int(_LANES)

intrinsic: Any = extending.intrinsic  # Its callers pass values where its definitions take types.


class Vector(types.Type):
    """The type of `lanes` float32 values. They have +, -, * and /, with a scalar on either side too."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(name=f"Vector{lanes}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(_FLOAT, kind.lanes))


def _address(context: Any, builder: Any, signature: Any, values: Any, pointee: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    offset = context.cast(builder, values[1], signature.args[1], types.int64)
    return builder.bitcast(builder.gep(data, [offset]), pointee.as_pointer())


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, lanes: int) -> Any:
    if isinstance(kind, Vector):
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    single = builder.insert_element(ir.Constant(ir.VectorType(_FLOAT, lanes), None), scalar, _INT(0))
    return builder.shuffle_vector(single, single, ir.Constant(ir.VectorType(_INT, lanes), None))


def _call(builder: Any, name: str, result: Any, arguments: list[Any], **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = context.get_value_type(signature.return_type)
    return builder.load(_address(context, builder, signature, values, vector), align=4)


@intrinsic(prefer_literal=True)
def load(typer: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Read `lanes` (a constant) values."""
    return Vector(lanes.literal_value)(array, offset, lanes), _emit_load


@intrinsic
def load_like(typer: Any, array: Any, offset: Any, model: Any) -> Any:
    """Read as many values as the vector `model` has."""
    return model(array, offset, model), _emit_load


@intrinsic
def item(typer: Any, array: Any, offset: Any) -> Any:
    """Read one value."""
    return types.float32(array, offset), _emit_load


@intrinsic
def store(typer: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, values[2].type), align=4)

    return types.void(array, offset, vector), emit


@intrinsic(prefer_literal=True)
def full(typer: Any, value: Any, lanes: Any) -> Any:
    """Return `lanes` (a constant) copies of a number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[0], signature.args[0], lanes.literal_value)

    return Vector(lanes.literal_value)(value, lanes), emit


def _emit_prefetch(to_write: bool, context: Any, builder: Any, signature: Any, values: Any) -> None:
    address = _address(context, builder, signature, values, ir.IntType(8))
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, _INT(int(to_write)), _INT(3), _INT(1)])


@intrinsic
def prefetch(typer: Any, array: Any, offset: Any) -> Any:
    """Start to bring an element's cache line in. An offset past the end is harmless."""
    return types.void(array, offset), partial(_emit_prefetch, False)


@intrinsic
def prefetch_to_write(typer: Any, array: Any, offset: Any) -> Any:
    """Prefetch a line and take it from the other cores, which a write would otherwise wait for."""
    return types.void(array, offset), partial(_emit_prefetch, True)


@intrinsic
def if_positive(typer: Any, test: Any, then: Any, otherwise: Any) -> Any:
    """Choose lane by lane between two vectors or numbers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sides = (_as_vector(context, builder, values[i], signature.args[i], test.lanes) for i in (1, 2))
        return builder.select(builder.fcmp_ordered(">", values[0], ir.Constant(values[0].type, None)), *sides)

    return test(test, then, otherwise), emit


@intrinsic
def any_positive(typer: Any, vector: Any) -> Any:
    """Return whether any lane is above zero."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        signs = builder.fcmp_ordered(">", values[0], ir.Constant(values[0].type, None))
        bits = builder.bitcast(signs, ir.IntType(vector.lanes))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(vector), emit


@intrinsic
def totals(typer: Any, vectors: Any) -> Any:
    """Return the sums of a tuple of eight vectors, which have 8 or 16 lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        level = cgutils.unpack_tuple(builder, values[0])
        lanes = vectors.dtype.lanes
        # Shuffles within groups of four lanes are the cheap ones, so most of the adding is done there.
        evens = [start + lane for start in range(0, lanes, 4) for lane in (0, 2, lanes, lanes + 2)]
        for _ in range(2):
            level = [_add_picked(builder, level[at : at + 2], evens, 1) for at in range(0, len(level), 2)]
        while True:  # Each group now holds parts of four sums.
            even_groups = [start + lane for start in range(0, 2 * lanes, 8) for lane in range(4)]
            sums = _add_picked(builder, level, even_groups, 4)
            if lanes == 8:
                return sums
            level, lanes = [_pick(builder, [sums, sums], range(at, at + 8)) for at in (0, 8)], 8

    return Vector(8)(vectors), emit


def _pick(builder: Any, pair: list[Any], lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(*pair, ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes)))


def _add_picked(builder: Any, pair: list[Any], lanes: Sequence[int], apart: int) -> Any:
    """Add the given lanes of two vectors laid end to end to those that are `apart` further on."""
    further = [lane + apart for lane in lanes]
    return builder.fadd(_pick(builder, pair, lanes), _pick(builder, pair, further))


def _define_arithmetic(function: Callable[..., Any], instruction: str) -> None:
    @type_callable(function)
    def result_type(context: Any) -> Any:
        return lambda left, right: next((kind for kind in (left, right) if isinstance(kind, Vector)), None)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = signature.return_type.lanes
        pair = [
            _as_vector(context, builder, *side, lanes) for side in zip(values, signature.args, strict=True)
        ]
        return getattr(builder, instruction)(*pair, flags=_FLAGS)

    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *kinds)(emit)


for _function, _instruction in (
    (operator.add, "fadd"),
    (operator.iadd, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
):
    _define_arithmetic(_function, _instruction)
