import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import rgml

seeds = st.integers(0, 999)


@given(seeds)
def test_attributes_agree_with_their_graphs(seed):
    rng = np.random.default_rng(seed)
    table, w = pd.DataFrame(rng.integers(0, 3, (25, 3))), rng.integers(0, 4, 25)
    P, copies = rgml.RandomGraph.from_attributes(table[[0, 1]]), table.loc[table.index.repeat(w)]
    Gamma = rgml.generalized_dependency(copies, [0, 1], 2)
    assert_allclose(rgml.generalized_dependency(table, [0, 1], 2, sample_weight=w), Gamma)
    for graph in (P, P.to_sparse()):
        assert_allclose(rgml.random_graph_dependency(graph, table[2][::-1], sample_weight=w), Gamma)
    H = rgml.conditional_entropy(copies, [0, 1], 2)
    assert_allclose(rgml.random_graph_entropy(P, table[2], sample_weight=w), -H)
    assert rgml.rough_dependency(copies, [0, 1], 2) <= Gamma and Gamma + 1e-12 >= 2**-H


@given(seeds)
def test_exhaustive_search_is_at_least_as_good_as_greedy(seed):
    table = pd.DataFrame(np.random.default_rng(seed).integers(0, 3, (60, 7)))
    fits = [
        rgml.DependencySelector(3, search=s).fit(table.loc[:, :5], table[6])
        for s in ("greedy", "exhaustive")
    ]
    assert fits[0].score_ <= fits[1].score_ + 1e-12
    for fit in fits:
        assert_allclose(fit.score_, rgml.generalized_dependency(table, fit.selected_, 6))


@pytest.mark.parametrize("width", [2, 11, 63, 64, 126, 127, 128, 129, 182, 255, 256, 33_000])
def test_narrow_block_numbers_never_overflow(width):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, [width, width, 2], (40_000, 3)))
    for C in ([0], [0, 1]):
        q = table.groupby([*C, 2])[2].transform("size") / table.groupby(C)[2].transform("size")
        assert_allclose(rgml.generalized_dependency(table, C, 2), q.mean())


def test_a_column_without_values_is_constant():
    table = rgml.datasets.influenza().assign(blank=None)
    assert_allclose(rgml.generalized_dependency(table, "blank", "influenza"), 25 / 49)


def test_graphs_are_matched_by_node():
    first, second = [("a", "b", 0.5), ("b", "c", 1)], [("c", "b", 1), ("a", "b", 1)]
    assert_allclose(rgml.random_graph_dependency(first, second), (1 + 1 / 2 + 1) / 3)


def test_graphs_held_as_factors_are_never_multiplied_out():
    y = np.arange(30_000) % 4
    P, Q = (rgml.RandomGraph.from_attributes(labels) for labels in (y % 2, y))
    assert_allclose(rgml.random_graph_dependency(P, Q), 0.5)
    assert_allclose(rgml.random_graph_dependency(rgml.attribute_graph(y, sigma=0), Q), 0.25)


def test_kernel_score_by_hand():
    nearest = sparse.csr_array((np.ones(5), (range(5), [1, 0, 1, 4, 3])))
    for labels in ([0, 0, -1, 1, 0], ["A", "A", None, "B", "A"], {0: -1, 1: -1, 3: 1, 4: -1}):
        assert_allclose(rgml.kernel_dependency(nearest, labels), -1.200082, atol=1e-6)


def test_rankings_are_matched_by_id():
    assert rgml.ranking_dependency({"a": 3, "b": 2, "c": 1}, {"c": 0, "b": 5, "a": 9}) == 1
    with pytest.warns(UserWarning, match="constant"):
        rgml.ranking_dependency([1, 2], [0, 0])


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: rgml.rough_dependency({"a": [1]}, "b", "a"), "conditions names 'b'"),
        (lambda: rgml.conditional_entropy({"a": []}, [], "a"), "no rows"),
        (lambda: rgml.random_graph_entropy(np.full((2, 2), 2), [0, 1]), "above 1"),
        (lambda: rgml.random_graph_entropy(np.eye(2), [0, None]), "no label for 1"),
        (lambda: rgml.random_graph_entropy(np.arange(6) / 4, [0, 1] * 3), "attribute_graph"),
        (lambda: rgml.attribute_graph(["a", "b"]), "must be numbers"),
        (lambda: rgml.ranking_dependency(["a", "b"], ["b", "a"]), "scores, not their names"),
        (lambda: rgml.kernel_dependency(np.eye(2), [-1, 1]), "unlabeled="),
        (lambda: rgml.ranking_dependency([1, np.nan], [1, 2]), "first has a missing"),
        (
            lambda: rgml.DependencySelector(9, search="exhaustive").fit(np.eye(60), range(60)),
            "greedy",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
