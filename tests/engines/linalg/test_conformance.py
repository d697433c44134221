"""Every operation of every backend, against dense NumPy."""

from contextlib import ExitStack

import numpy as np
import pytest
from devices import on_tensors
from scipy import sparse

from nodefold.engines.linalg import Backend, Deferred, Operator, unit_rows
from nodefold.engines.linalg.backends.disk import DiskBackend
from nodefold.engines.linalg.backends.memory import MemoryBackend
from nodefold.engines.linalg.backends.resumable import Resumable
from nodefold.runtime import threads
from nodefold.runtime.buffers import padded
from nodefold.runtime.cluster import connected
from nodefold.runtime.device import open_device
from nodefold.runtime.scratch import Scratch

# There are four threads, and the cluster has four. A block has 1,024 rows, and a cache line has 16 columns.
SHAPES = {
    "no columns": (7, 0),
    "one value": (1, 1),
    "one row": (1, 40),
    "fewer rows than workers": (3, 17),
    "several blocks": (2500, 21),
    "whole cache lines": (90, 112),
    "wide": (20, 300),
}
every_shape = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, **options) as local,
        connected(local.scheduler_address) as cluster,
    ):
        yield cluster


@pytest.fixture(params=["memory", "disk", "resumable", "dask", *on_tensors()])
def ops(request, tmp_path):
    with threads(4), ExitStack() as stack:
        if request.param == "memory":
            yield MemoryBackend()
        elif request.param == "disk":
            yield DiskBackend(tmp_path, 32)
        elif request.param == "resumable":
            yield Resumable(MemoryBackend(), stack.enter_context(Scratch(tmp_path, 3600, {}, [])))
        elif request.param == "dask":
            from nodefold.engines.linalg.backends.dask import DaskBackend

            yield DaskBackend(request.getfixturevalue("cluster"))
        else:
            from nodefold.engines.linalg.backends.torch_backend import TorchBackend

            yield TorchBackend(open_device(request.param))


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32).astype(np.float64)


def few_entries(rows, columns):
    """Return a sparse matrix with about five entries in a row, whose eigenvalues are small."""
    kept = np.random.default_rng(1).random((rows, columns), np.float32) < 5 / columns
    matrix = sparse.csr_array(kept, dtype=np.float32)
    matrix.data[:] = normal(matrix.nnz) / 10
    return matrix


def assert_holds(ops, x, expected):
    found = ops.gather(x)
    assert (tuple(x.shape), found.shape, found.dtype) == (expected.shape, expected.shape, np.float32)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_every_operation_is_implemented(ops):
    operations = [name for name in vars(Backend) if not name.startswith("_") and name != "operator"]
    assert len(operations) == 11
    assert not [name for name in operations if getattr(type(ops), name) is getattr(Backend, name)]


@every_shape
def test_copies_in_and_out(ops, shape):
    given, values = normal(*shape).astype(np.float32), normal(*shape)
    x = ops.tall(given)
    given += 1
    ops.gather(x)[:] = 7
    assert_holds(ops, x, values)
    for rows in ([shape[0] - 1, 0, shape[0] // 2, 0], []):
        np.testing.assert_array_equal(ops.gather(x, np.array(rows, int)), values[rows])


@every_shape
def test_write_changes_only_its_rows_and_columns(ops, shape):
    destination, expected = np.ones((2, 2 * shape[0], shape[1] + 3), np.float32)
    ops.write(ops.tall(normal(*shape)), destination, np.arange(1, len(destination), 2), 2)
    expected[1::2, 2:-1] = normal(*shape)
    np.testing.assert_array_equal(destination, expected)


@every_shape
def test_random_is_a_function_of_the_seed_the_row_and_the_column(ops, shape):
    seed, keys = 2**63 - 1, np.array([2**31 - 1, shape[0] - 1, 0])
    reference = MemoryBackend()
    whole = reference.gather(reference.random(np.array([*range(shape[0]), keys[0]]), shape[1] + 5, seed))
    np.testing.assert_array_equal(ops.gather(ops.random(*shape, seed)), whole[:-1, :-5])
    np.testing.assert_array_equal(ops.gather(ops.random(keys, shape[1], seed)), whole[[-1, -2, 0], :-5])


def test_random_columns_are_uncorrelated_and_have_variance_one(ops):
    x = ops.random(4000, 40, 7)
    np.testing.assert_allclose(ops.gram(x) / 4000, np.eye(40), atol=0.08)
    np.testing.assert_allclose(ops.gram(x, ops.random(4000, 40, 8)) / 4000, 0, atol=0.08)


@every_shape
def test_products_with_rectangular_operators(ops, shape):
    matrix, values = few_entries(shape[0] // 2 + 4, shape[0]), normal(*shape)
    x = ops.product(ops.prepare(Operator(matrix)), ops.tall(values))
    assert_holds(ops, x, matrix @ values)
    assert_holds(ops, ops.product(ops.prepare(Operator(matrix.T.tocsr())), x), matrix.T @ (matrix @ values))


def test_a_product_with_hubs_and_empty_rows(ops):
    matrix = normal(9, 5000) * np.array([0, 1, 0, 0, 1, 1, 0, 1, 0])[:, None] / 64
    for dense in (matrix, 0 * matrix):
        x = ops.product(ops.prepare(Operator(sparse.csr_array(dense))), ops.tall(normal(5000, 3)))
        assert_holds(ops, x, dense @ normal(5000, 3))


def test_a_product_of_shapes_that_do_not_match_is_refused(ops):
    with pytest.raises(ValueError, match="Cannot multiply"):
        ops.product(ops.prepare(Operator(few_entries(4, 9))), ops.tall(normal(8, 2)))


def test_a_prepared_operator_has_exactly_the_values_that_it_describes(ops):
    pattern, rows, columns = few_entries(30, 20), normal(30), normal(20, seed=1)
    operator = Operator(pattern, rows, columns, np.sin)
    before = pattern.data.copy()
    found = ops.gather(ops.product(ops.prepare(operator), ops.tall(np.eye(20))))
    np.testing.assert_array_equal(found, operator.formed().toarray())
    np.testing.assert_allclose(found, np.sin(rows[:, None] * pattern.toarray() * columns), atol=1e-6)
    np.testing.assert_array_equal(pattern.data, before)


@pytest.mark.parametrize(
    ("shape", "terms"),
    [*((shape, 4) for shape in SHAPES.values()), *(((30, 70), n) for n in (1, 2, 3, 8))],
    ids=str,
)
def test_filter_matches_the_forward_recurrence(ops, shape, terms):
    matrix, series = few_entries(shape[0], shape[0]), normal(terms)
    powers = [normal(*shape), matrix @ normal(*shape)]
    while len(powers) < terms:
        powers.append(2 * matrix @ powers[-1] - powers[-2])
    x = ops.tall(powers[0])
    assert_holds(
        ops, ops.filter(ops.prepare(Operator(matrix)), series, x), np.tensordot(series, powers[:terms], 1)
    )
    assert_holds(ops, x, powers[0])


@every_shape
def test_gram(ops, shape):
    left, right = normal(*shape), normal(shape[0], 5, seed=1)
    x, y = ops.tall(left), ops.tall(right)
    for found, expected, tolerance in [
        (ops.gram(x), left.T @ left, 5e-3),
        (ops.gram(x, y), left.T @ right, 1e-3),
        (ops.gram(y, x, precise=True), right.T @ left, 1e-9),
        (ops.gram(x, precise=True), left.T @ left, 1e-9),
    ]:
        assert (found.shape, found.dtype, found.flags.writeable) == (expected.shape, np.float64, True)
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


@every_shape
def test_times(ops, shape):
    x = ops.tall(normal(*shape))
    for small in (normal(shape[1], 0), normal(shape[1], 19)):
        assert_holds(ops, ops.times(x, small), normal(*shape) @ small)


@every_shape
def test_map_rows_takes_tall_matrices_numbers_per_row_and_small_matrices(ops, shape):
    def function(xp, scale, block, small):
        return xp.concat([scale * block @ small, block], axis=1)

    values, scale, small = normal(*shape), normal(shape[0], seed=1), normal(shape[1], 3)
    expected = function(np, scale[:, None], values, small)
    assert_holds(ops, ops.map_rows(function, scale, ops.tall(values), small), expected)


@every_shape
def test_update_rows_returns_the_new_rows_and_their_sums(ops, shape):
    def update(xp, block, other, scale, small):
        new = scale * block + other @ small
        return new, other.T @ new, xp.sum(block)

    values, scale, small = normal(*shape), normal(shape[0], seed=1), normal(2, shape[1])
    other = ops.random(shape[0], 2, 0)
    new, sums = ops.update_rows(update, ops.tall(values), other, scale, small)
    expected, *expected_sums = update(np, values, ops.gather(other), scale[:, None], small)
    assert_holds(ops, new, expected)
    for found, total in zip(sums, expected_sums, strict=True):
        assert (found.shape, found.dtype) == (total.shape, np.float64)
        np.testing.assert_allclose(found, total, rtol=1e-5, atol=5e-3)
    assert ops.update_rows(lambda xp, block: (block,), new)[1] == []


@pytest.mark.parametrize("weighted", [False, True])
def test_loops_scaled_rows_and_a_filters_interval(ops, weighted):
    pattern, rows, values = few_entries(30, 30), normal(30) / 4, normal(30, 20)
    pattern.data[:] = pattern.data if weighted else 1
    moved = 2 * rows[:, None] * (pattern.toarray() + np.eye(30)) - np.eye(30) / 2
    x = ops.filter(
        ops.prepare(Operator(pattern, rows, loops=True)), [3, 0, 1], ops.tall(values), (-0.25, 0.75)
    )
    assert_holds(ops, x, 2 * values + 2 * moved @ moved @ values)


def test_rows_that_are_not_made_yet_are_written_in_any_order(ops):
    destination, rows = np.zeros((50, 20), np.float32), np.random.default_rng(0).permutation(50)[:40]
    ops.write(Deferred(lambda xp, block: 2 * block, (ops.tall(normal(40, 20)),), 20), destination, rows)
    np.testing.assert_array_equal(destination[rows], 2 * normal(40, 20))
    assert np.count_nonzero(destination) == 800


@pytest.mark.parametrize("shape", [(3, 17), (2500, 144)], ids=str)
def test_sixteen_bit_storage_only_rounds(ops, shape):
    matrix, small = few_entries(shape[0], shape[0]), np.triu(normal(shape[1], shape[1])) / 10
    start = ops.random(*shape, 0, itemsize=2)
    x = ops.times(ops.filter(ops.prepare(Operator(matrix)), [1, 2], start), small)
    x = ops.map_rows(lambda xp, a, b: a + b, x, ops.tall(normal(*shape), itemsize=2), itemsize=x.itemsize)
    assert x.itemsize == (4 if type(ops).__name__ == "TorchBackend" else 2)
    drawn, found = ops.gather(ops.random(*shape, 0)), ops.gather(x).astype(float)
    np.testing.assert_allclose(found, (drawn + 2 * matrix @ drawn) @ small + normal(*shape), atol=0.05)
    np.testing.assert_allclose(ops.gram(x, x, symmetric=True), found.T @ found, rtol=1e-5, atol=5e-3)


def test_reused_memory_does_not_leak_into_results(ops):
    poisoned = [ops.tall(np.full((40, 32), np.nan)) for _ in range(4)]
    del poisoned
    values = normal(40, 20)
    x = ops.filter(ops.prepare(Operator(sparse.eye_array(40, format="csr"))), [1, 1, 1, 1], ops.tall(values))
    assert_holds(ops, x, 4 * values)
    np.testing.assert_allclose(ops.gram(x), 16 * values.T @ values, atol=1e-3)


def test_unit_rows_keep_zero_rows(ops):
    x = unit_rows(ops, ops.tall(np.array([[3, 4], [0, 0], [3e-12, 4e-12]])))
    assert_holds(ops, x, np.array([[0.6, 0.8], [0, 0], [0.6, 0.8]]))


def test_output_that_stays_on_the_cluster_is_written_like_an_array(cluster):
    from nodefold.engines.linalg.backends.dask import DaskBackend
    from nodefold.fitting.parts import SpreadVectors

    ops = DaskBackend(cluster)
    remote, local = SpreadVectors(ops, (30, 40)), np.zeros((30, 40), np.float32)
    for destination in (remote, local):
        ops.write(ops.random(10, 20, 0), destination, np.arange(5, 25, 2))
        ops.write(ops.random(4, 20, 1, itemsize=2), destination, np.array([28, 6, 26, 2]))
        ops.write(ops.tall(np.zeros((9, 5))), destination, np.arange(9), 35)
        MemoryBackend().write(MemoryBackend().random(2, 7, 0), destination, np.array([0, 29]), 21)
    np.testing.assert_array_equal(remote[np.arange(30)], local)
    np.testing.assert_array_equal(remote.nonzero, local.any(axis=1))


def program(ops, shape, itemsize=4):
    """Use every operation in turn, as a method does, and return the bytes of all the results."""
    operator = ops.prepare(Operator(few_entries(shape[0], shape[0])))
    x = ops.filter(operator, [0.5, 1, 2, 1], ops.random(*shape, 0, itemsize=itemsize))
    gram = ops.gram(x)
    gram /= shape[0]
    y = ops.product(operator, ops.times(x, gram))
    x, sums = ops.update_rows(lambda xp, a, b: (a + b, a.T @ b, xp.sum(a)), x, y)
    small = [gram, *sums, ops.gram(x, y), ops.gram(y, precise=True), ops.gather(y, np.array([0]))]
    y = ops.map_rows(lambda xp, a, b: a * b, x, ops.tall(normal(*shape)))
    ops.write(y, out := np.zeros(shape, np.float32), np.arange(shape[0]))
    return [array.tobytes() for array in (*small, out, ops.gather(x))]


@every_shape
@pytest.mark.parametrize("strip", [16, 80])
@pytest.mark.parametrize("itemsize", [2, 4])
def test_the_disk_gives_the_bytes_of_memory(shape, strip, itemsize, tmp_path):
    with threads(4):
        on_disk = program(DiskBackend(tmp_path, strip), shape, itemsize)
    with threads(1):
        assert on_disk == program(MemoryBackend(), shape, itemsize)
    assert not list(tmp_path.iterdir())


class Interrupted(Scratch):
    """Saves a checkpoint after every operation, and stops the job once it has saved `limit` of them."""

    limit = saved = 0

    def checkpoint(self, size, write):
        super().checkpoint(0, write)
        self.saved += 1
        if self.saved == self.limit:
            raise KeyboardInterrupt


@pytest.mark.parametrize("on_disk", [False, True])
@pytest.mark.parametrize("done", range(1, 12))
def test_a_job_resumes_after_any_operation_with_the_same_bytes(done, on_disk, tmp_path):
    itemsize = 2 if done % 2 else 4

    def run(limit):
        with Interrupted(tmp_path, 1e-9, {}, []) as scratch:
            scratch.limit = limit
            inner = DiskBackend(scratch.folder, 16) if on_disk else MemoryBackend()
            return program(Resumable(inner, scratch), (50, 20), itemsize), scratch.saved

    with pytest.raises(KeyboardInterrupt):
        run(done)
    assert run(None) == (program(MemoryBackend(), (50, 20), itemsize), 11 - done)


def test_the_compiled_loops_handle_every_width():
    ops, matrix = MemoryBackend(), few_entries(70, 70)
    operator = ops.prepare(Operator(matrix))
    for width in range(1, 271):
        values = normal(70, width)
        ops.tall(np.full((70, padded(width)), np.inf))  # Its memory becomes the padding of the next matrix.
        x = ops.tall(values)
        np.testing.assert_allclose(ops.gram(x), values.T @ values, atol=1e-3)
        assert_holds(ops, ops.product(operator, x), matrix @ values)
