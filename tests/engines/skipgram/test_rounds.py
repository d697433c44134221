"""Plans, tasks and merges against plain NumPy statements of them, and the whole against word2vec."""

import numpy as np
import pytest
from graphs import unit
from scipy.special import expit

import nodefold as nf
from nodefold.engines.skipgram import GivenWalks, Table, rounds, train
from nodefold.engines.skipgram.merge import CURVATURE
from nodefold.engines.skipgram.plan import new_plan, plan_rounds, pool_size
from nodefold.engines.skipgram.rules import matrix_shape, rules_for
from nodefold.engines.skipgram.trainer import training_bytes
from nodefold.engines.walks import END
from nodefold.runtime import kernel, threads
from nodefold.runtime.jit.steps import run_steps

NODES, TASKS, VISITS = 150, 4, 48


def planned(table, rate, seed, **options):
    """Return one round on random walks that all pass a hub often."""
    rng = np.random.default_rng(seed)
    stream = np.where(rng.random(190) < 0.2, 0, rng.integers(NODES, size=190)).astype(np.int32)
    stream[rng.random(len(stream)) < 0.06] = END
    rules = rules_for(1 + np.bincount(stream[stream != END], minlength=NODES), [table], 5, 0, rate, **options)
    plan = new_plan(1, TASKS, VISITS, rules, matrix_shape(rules)[0])
    plan.rates[0] = rate
    plan_rounds(stream, rules, plan, 0, 1, seed, np.zeros((1, NODES), bool))
    return stream, rules, plan


def step(matrix, centres, others, weights, sign, rate, shift):
    gradients = rate * sign * weights * expit(-sign * (matrix[centres] @ matrix[others].T - shift))
    to_centres, to_others = gradients @ matrix[others], gradients.T @ matrix[centres]
    np.add.at(matrix, centres, to_centres)
    np.add.at(matrix, others, to_others)


def task_alone(matrix, stream, rules, table, rate, own, negatives):
    """Return the matrix after one task, for a table that has one distance and so no random window."""
    matrix = matrix.copy()
    nodes, walks = stream[stream != END], np.cumsum(stream == END)[stream != END]
    apart = np.arange(len(nodes)) - own[:, None]
    weights = table.chances(apart if rules.forward else abs(apart)) * (walks[own, None] == walks)
    padding = -len(own) % 16
    centres, weights = np.pad(nodes[own], (0, padding)), np.pad(weights, [(0, padding), (0, 0)])
    quarters = np.arange(len(centres)).reshape(4, -1)
    for turn in range(quarters.shape[1]):
        four = quarters[turn % 4, turn // 4 * 4 :][:4]
        step(matrix, centres[four], rules.context_rows + nodes, weights[four], 1, rate, rules.shift)
        four = quarters[:, turn]
        drawn = negatives[(turn * rules.shared + np.arange(rules.shared)) % len(negatives)]
        each = weights[four].sum(1, keepdims=True) * rules.negatives / rules.shared
        step(matrix, centres[four], drawn, each, -1, rate, rules.shift)
    return matrix


@pytest.mark.parametrize("distance", [1, 3])
@pytest.mark.parametrize("options", [{}, {"forward": True}, {"one_table": True}], ids=str)
def test_a_round_is_the_damped_sum_of_what_its_tasks_do_alone(distance, options):
    table, rate = Table(32, distance, distance), 0.1
    stream, rules, plan = planned(table, rate, distance, **options)
    rows, nodes = plan.first_spare, stream[stream != END]
    matrix = 0.2 * np.random.default_rng(0).normal(size=(rows * (1 + TASKS), 32)).astype(np.float32)
    before = matrix[:rows].astype(float)

    changes, exposures = np.zeros_like(before), np.zeros((TASKS, rows))
    for task in range(TASKS):
        own = np.arange(len(nodes))[VISITS * task :][:VISITS]
        origins = np.arange(len(matrix))
        sources, spares = plan.tasks.copies[0, task, : plan.tasks.copy_counts[0, task]].T
        origins[spares] = sources
        negatives = origins[plan.tasks.negatives[0, task, : pool_size.py_func(len(own), rules.shared)]]
        changes += task_alone(before, stream, rules, table, rate, own, negatives) - before
        back, ahead = plan.tasks.before[0, task, 0], plan.tasks.after[0, task, len(own) - 1]
        np.add.at(exposures[task], nodes[own], 12)
        np.add.at(
            exposures[task], rules.context_rows + nodes[own[0] - int(back) : own[-1] + 1 + int(ahead)], 2
        )
        np.add.at(exposures[task], negatives, 10 * len(own) / len(negatives))
    stiffness = CURVATURE * rate * exposures + 1e-12
    damping = stiffness.sum(0) / (1 + stiffness.sum(0)) / (stiffness / (1 + stiffness)).sum(0)
    assert damping[0] < 0.6, "The hub must be damped."

    run_steps(lambda board: rounds._work(matrix, rules, plan, np.zeros((1, TASKS, 2)), board), 2, TASKS)
    np.testing.assert_allclose(matrix[:rows], before + damping[:, None] * changes, atol=2e-4)


@pytest.mark.parametrize("seed", range(20))
def test_no_two_tasks_of_a_round_write_the_same_row(seed):
    _, rules, plan = planned(Table(8, 1, 1 + 3 * seed), 0.025, seed, one_table=seed % 2 == 1)
    tasks = plan.tasks
    written = [
        np.unique(
            [
                *tasks.centres[0, task, :visits],
                *tasks.contexts[0, task],
                *tasks.negatives[0, task, : pool_size.py_func(visits, rules.shared)],
            ]
        )
        for task, visits in enumerate(tasks.visits[0])
    ]
    assert len(np.unique(np.concatenate(written))) == sum(map(len, written))
    assert not np.isin(plan.merges.rows[0, : plan.merges.counts[0]], np.concatenate(written)).any()


def given(walks):
    return GivenWalks(walks.ravel().astype(np.int32), np.full(len(walks), walks.shape[1]), walks.max() + 1, 0)


@pytest.mark.parametrize("rate", [0.005, 0.025], ids=["a shrunk window", "a partly weighted one"])
def test_each_distance_gets_word2vecs_weight(rate):
    """Vectors at right angles hardly move at a tiny rate, so each centre's change counts its contexts."""
    rules = rules_for(np.r_[np.zeros(31), 1], [Table(32, 1, 10)], 1, 0, rate)._replace(shift=0.0)
    learner = rounds.TaskLearner(given(np.tile(np.arange(31), (4000, 1))), rules, 1)
    matrix = np.zeros((64 + learner.spare_rows, 32), np.float32)
    matrix[32:64] = np.eye(32)
    learner.load(matrix, np.zeros((1, 32), bool))
    learner.learn(range(learner.stride), lambda number: 1e-7, 0)
    expected = Table(32, 1, 10).chances(abs(np.arange(31) - 15))
    np.testing.assert_allclose(matrix[15, :31] / (4000 * 1e-7 / 2), expected, atol=0.03)


@pytest.mark.parametrize("nodes", [3000, 70_000])
@pytest.mark.parametrize("window", [1, 1000])
def test_the_declared_memory_covers_the_plan_the_spare_rows_and_the_output(nodes, window):
    corpus = given(np.arange(nodes).reshape(-1, 1000))
    rules = rules_for(corpus.counts, [Table(1024, 1, window)], 5, 0, 0.025)
    learner = rounds.TaskLearner(corpus, rules, epochs=1000)
    plan = sum(array.nbytes for array in (*learner._plan.tasks, *learner._plan.merges))
    beside = training_bytes(nodes, 2 * nodes, 1024, True, window) - 3 * nodes * 4096
    assert beside / 2 < plan + learner.spare_rows * 4096 < beside


@kernel
def word2vec(walks, windows, negatives, vectors, contexts):
    """Train pair by pair, in sequence, with fresh negatives for each."""
    drawn = 0
    for number in range(len(walks)):
        rate = 0.025 * (1 - number / len(walks))
        for at in range(walks.shape[1]):
            own, window = walks[number, at], windows[number, at]
            for other in range(max(0, at - window), min(walks.shape[1], at + window + 1)):
                for sample in range(6 * (other != at)):
                    row = negatives[drawn % len(negatives)] if sample else walks[number, other]
                    drawn += 1
                    score = 0.0
                    for column in range(vectors.shape[1]):
                        score += vectors[own, column] * contexts[row, column]
                    gradient = np.float32(rate * ((sample == 0) - 1 / (1 + np.exp(-score))))
                    for column in range(vectors.shape[1]):
                        value = vectors[own, column]
                        vectors[own, column] += gradient * contexts[row, column]
                        contexts[row, column] += gradient * value


def test_many_tasks_learn_as_much_as_word2vec_from_the_same_walks(monkeypatch):
    monkeypatch.setattr(rounds, "_TASK_VISITS", 125)  # A small graph then has the rounds of a large one.
    monkeypatch.setattr(rounds, "_NODES_PER_TASK", 500)
    rng, nodes = np.random.default_rng(0), 4000
    sources = np.repeat(np.arange(nodes), 4)
    targets = np.where(
        rng.random(len(sources)) < 0.75,
        sources + 20 * rng.integers(200, size=len(sources)),
        rng.integers(nodes, size=len(sources)),
    )
    graph = nf.as_graph(np.column_stack([sources, targets % nodes]))
    walks = rng.permutation(np.vstack([*nf.random_walks(graph, num_walks=1).batches()]))
    noise = np.bincount(walks.ravel()) ** 0.75
    reference = rng.uniform(-1 / 32, 1 / 32, (nodes, 32)).astype(np.float32)
    negatives = rng.choice(nodes, 10**6 + 3, p=noise / noise.sum())
    word2vec(walks, rng.integers(1, 11, walks.shape), negatives, reference, 0 * reference)
    ours = train(given(walks), [Table(32, 1, 10)], negatives=5, epochs=1, rate=0.025, seed=0).vectors

    def nearest_is_in_own_group(vectors):
        cosines = unit(vectors - vectors.mean(0)) @ unit(vectors - vectors.mean(0)).T
        np.fill_diagonal(cosines, -1)
        return np.mean(graph.ids[cosines.argmax(1)] % 20 == graph.ids % 20)

    assert 0.5 < nearest_is_in_own_group(reference) < nearest_is_in_own_group(ours) + 0.02


def test_the_bytes_do_not_depend_on_the_workers_when_a_round_has_many_tasks(monkeypatch):
    monkeypatch.setattr("nodefold.runtime.jit.steps.usable_cores", lambda: 8)
    corpus = given(np.random.default_rng(0).zipf(1.3, (1500, 80)) % 70_000)
    results = []
    for workers in (1, 2, 8):
        with threads(workers):
            results.append(train(corpus, [Table(16, 1, 5)], negatives=5, epochs=1, rate=0.02, seed=0))
    assert len({(each.vectors.tobytes(), *each.losses) for each in results}) == 1
