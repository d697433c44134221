# mypy: disable-error-code="no-untyped-def"
"""`Sweep.step` as two Triton kernels, which keep a block's rows and scores out of the GPU's memory."""

import math

import torch
import triton
import triton.language as tl
from torch import Tensor

from nodefold.engines.skipgram.torch_blocks import LEAST_STIFFNESS, STEEPEST, Sweep
from nodefold.engines.walks import END

_OTHERS_PER_CENTRE = tl.constexpr(4)  # A wider window's scores would not fit in registers.
_LANES = 16
_STAGES = 2
_MERGED_AT_ONCE = 8
_WARPS = 4
_PRECISION = "tf32x3"  # Three TF32 products keep about the digits of float32.


class FusedSweep(Sweep):
    def step(self, part: slice, rate: float) -> Tensor:
        matrix, rules = self._matrix, self._rules
        width = matrix.shape[1]
        block, span = self._window.shape
        if span + block > _OTHERS_PER_CENTRE.value * block or len(matrix) >= 2**31:
            return super().step(part, rate)
        first, stop, _ = part.indices(len(self._negatives))
        count = (stop - first) * (span + 2 * block)
        rows = matrix.new_empty(count, dtype=torch.int32)
        steps, stiffness = matrix.new_empty(count, width), matrix.new_empty(count)
        per_visit = matrix.new_empty((stop - first) * block, 2)
        table = matrix, matrix.stride(0), width
        visits = self._nodes, self._walks, self._negatives, first, self._window, block, span, END
        settings = rules.context_rows, rules.negatives / block, rules.shift, rate
        with torch.cuda.device_of(matrix):
            _steps[(stop - first,)](
                *table,
                math.gcd(width, _LANES),
                *visits,
                *settings,
                rows,
                steps,
                stiffness,
                per_visit,
                _PRECISION,
                num_warps=_WARPS,
                num_stages=_STAGES,
            )
            ordered = *rows.sort(stable=True), count
            _merge[(count,)](
                *table,
                triton.next_power_of_2(width),
                *ordered,
                steps,
                stiffness,
                STEEPEST,
                LEAST_STIFFNESS,
                _MERGED_AT_ONCE,
                num_warps=1,
            )
        return per_visit


@triton.jit(do_not_specialize=["first", "context_rows"])
def _steps(
    matrix, stride, width: tl.constexpr, lanes: tl.constexpr,
    nodes, walks, negatives, first, window, block: tl.constexpr, span: tl.constexpr, end: tl.constexpr,
    context_rows, per_negative, shift, rate,
    rows, steps, stiffness, per_visit, precision: tl.constexpr,
):  # fmt: skip
    """Take one block. Its scores have a row for each context and negative, and a column for each centre."""
    number = tl.program_id(0).to(tl.int64)
    start, own = (first + number) * block, tl.arange(0, block)
    places = tl.arange(0, _OTHERS_PER_CENTRE * block)
    is_context, present = places < span, places < span + block
    is_negative = present & ~is_context
    visits = start + (span - block) // 2 + own
    centre_rows = tl.load(nodes + visits).to(tl.int64)
    drawn = tl.load(negatives + start + places - span, is_negative, 0)
    other_rows = context_rows + tl.load(nodes + start + places, is_context, 0) + drawn

    walk = tl.load(walks + visits)[None, :]
    paired = (walk == tl.load(walks + start + places, is_context, end)[:, None]) & (walk != end)
    weights = tl.load(window + own[None, :] * span + places[:, None], paired, 0.0)
    pairs = tl.sum(weights, 0)
    weights = tl.where(is_negative[:, None], pairs[None, :] * per_negative, weights)

    columns = tl.arange(0, lanes)[None, :]
    centres_at = matrix + centre_rows[:, None] * stride + columns
    others_at = matrix + other_rows[:, None] * stride + columns
    scores = tl.zeros_like(weights)
    centre_squares, other_squares = tl.zeros(own.shape, tl.float32), tl.zeros(places.shape, tl.float32)
    for column in range(0, width, lanes):
        centres, others = tl.load(centres_at + column), tl.load(others_at + column, present[:, None], 0.0)
        scores = tl.dot(others, tl.trans(centres), scores, input_precision=precision)
        centre_squares += tl.sum(centres * centres, 1)
        other_squares += tl.sum(others * others, 1)
    signs = tl.where(is_context, 1.0, -1.0)[:, None]
    wrong_by = signs * (shift - scores)
    losses = tl.sum(weights * (tl.maximum(wrong_by, 0) + tl.log(1 + tl.exp(-tl.abs(wrong_by)))), 0)
    sizes = tl.sigmoid(wrong_by) * weights * rate
    tl.store(per_visit + 2 * (number * block + own), losses)
    tl.store(per_visit + 2 * (number * block + own) + 1, pairs)

    centre_slots = number * (span + 2 * block) + own
    other_slots = number * (span + 2 * block) + block + places
    tl.store(rows + centre_slots, centre_rows)
    tl.store(rows + other_slots, other_rows, present)
    tl.store(stiffness + centre_slots, tl.sum(sizes * other_squares[:, None], 0))
    tl.store(stiffness + other_slots, tl.sum(sizes * centre_squares[None, :], 1), present)
    gradients = signs * sizes
    for column in range(0, width, lanes):
        centres, others = tl.load(centres_at + column), tl.load(others_at + column, present[:, None], 0.0)
        step = tl.dot(tl.trans(gradients), others, input_precision=precision)
        tl.store(steps + centre_slots[:, None] * width + column + columns, step)
        step = tl.dot(gradients, centres, input_precision=precision)
        tl.store(steps + other_slots[:, None] * width + column + columns, step, present[:, None])


@triton.jit(do_not_specialize=["count"])
def _merge(
    matrix, stride, width: tl.constexpr, lanes: tl.constexpr,
    rows, order, count, steps, stiffness, steepest, least, at_once: tl.constexpr,
):  # fmt: skip
    """The program at a row's first place in the sorted `rows` adds all its steps, in a fixed order."""
    place = tl.program_id(0)
    row = tl.load(rows + place)
    if row != tl.load(rows + place - 1, place > 0, -1):
        columns = tl.arange(0, lanes)
        target = matrix + row.to(tl.int64) * stride + columns
        before = tl.load(target, columns < width)
        slot = tl.load(order + place)
        step, total = tl.load(steps + slot * width + columns, columns < width), tl.load(stiffness + slot)
        place += 1
        while tl.load(rows + place, place < count, -1) == row:
            places = place + tl.arange(0, at_once)
            same = tl.load(rows + places, places < count, -1) == row
            slots = tl.load(order + places, places < count, 0)
            filled = same[:, None] & (columns < width)[None, :]
            step += tl.sum(tl.load(steps + slots[:, None] * width + columns[None, :], filled, 0.0), 0)
            total += tl.sum(tl.load(stiffness + slots, same, 0.0))
            place += at_once
        total = tl.maximum(total * steepest, least)
        damping = tl.where(total < 0.02, 1 - total / 2 + total * total / 6, (1 - tl.exp(-total)) / total)
        tl.store(target, before + damping * step, columns < width)
