"""Accuracy of the single propagation methods, which the guides study_propagation and study_sketch show.

python -m benchmarks.accuracy_propagation [networks] [tags]
"""

import sys
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import rgml
from rgml.propagation.adsorption import DummyLabelClassifier, WalkSystem

DRAWS = 10
BUDGETS = {"1 a class": {"per_class": 1}, "5 a class": {"per_class": 5}, "10%": {"share": 0.1}}


def undirected(name):
    """A public network's largest component, without direction, weights or loops."""
    if name == "mixed":
        graph, y = rgml.datasets.block_model([250] * 4, 1 + 19 * np.eye(4)[[0, 1, 3, 2]])
    else:
        data = rgml.datasets.fetch(name)
        graph, y = data.graph, data.labels
    graph, y = rgml.datasets.largest_component(graph, y)
    upper = sparse.triu(graph.symmetric_operator.to_csr(), 1) > 0
    return rgml.Graph(upper + upper.T, nodes=graph.nodes), y


def networks():
    models = {
        "harmonic, plain": rgml.HarmonicField(class_mass=False),
        "harmonic": rgml.HarmonicField(),
        "consistency": rgml.LocalGlobalConsistency(),
        "MultiRankWalk": rgml.MultiRankWalk(),
        "Poisson": rgml.PoissonLearning(),
        "Adsorption": rgml.Adsorption(),
        "MAD": rgml.ModifiedAdsorption(),
        "MAD, class mass": rgml.ModifiedAdsorption(class_mass=True),
        "two-step, plain": rgml.TwoStepPropagation(class_mass=False),
        "two-step": rgml.TwoStepPropagation(),
        "cosine": rgml.CosinePropagation(),
        "cosine, rank 7": rgml.CosinePropagation(rank=7),
        "beliefs": rgml.LinearBeliefPropagation(),
    }
    rows = []
    for name in ["cora", "citeseer", "polblogs", "adjnoun", "webkb-wisconsin", "mixed"]:
        graph, y = undirected(name)
        for budget, options in BUDGETS.items():
            draws = [
                rgml.datasets.sample_labels(y, **options, random_state=r) for r in range(DRAWS)
            ]
            for title, model in models.items():
                right = [
                    100 * (model.fit(graph, seeds).labels_[y.index] == y).drop(seeds.index).mean()
                    for seeds in draws
                ]
                rows.append((name, budget, title, np.mean(right), pd.Series(right).sem()))
    return pd.DataFrame(rows, columns=["network", "labels", "model", "accuracy", "error"]).round(2)


@dataclass(kw_only=True, eq=False, repr=False)
class HarmonicForSeveralLabels(DummyLabelClassifier):
    """The harmonic field of each label against the rest: walks stop at seeds and never give up."""

    def system(self, task):
        fixed = task.is_seed | ~task.reached
        return WalkSystem(task.W, task.W.degrees, task.is_seed * 1.0, 0.0 * fixed, fixed)


def mathoverflow():
    """Questions linked to the users who answered them; a tenth keep their tags, the rest are judged."""
    data = rgml.datasets.fetch("mathoverflow-answers")
    B = data.graph.incidence
    graph = rgml.Graph(sparse.block_array([[None, B], [B.T, None]], format="csr"))
    tags = data.labels.explode()
    tags.index = data.graph.nodes.get_indexer(tags.index)
    questions = tags.index.unique()
    seeds = np.random.default_rng(0).choice(questions, len(questions) // 10, replace=False)
    return graph, tags[tags.index.isin(seeds)], tags[~tags.index.isin(seeds)]


def tags():
    graph, seeds, truth = mathoverflow()
    n_labels, rows = seeds.nunique(), []
    rank, even = rgml.metrics.mean_reciprocal_rank, rgml.metrics.break_even_point
    for share, depth in [(3, 2), (3, 4), (3, 8), (6, 4), (12, 4), (24, 4)]:
        model = rgml.SketchedAdsorption(width=n_labels // share // depth, depth=depth)
        top = model.fit(graph, seeds).top_labels(50)
        rows.append(("sketch", model.width_, depth, rank(truth, top), np.nan))
    for name, Model, options in [
        ("MAD", rgml.ModifiedAdsorption, {}),
        ("MAD, class mass", rgml.ModifiedAdsorption, {"class_mass": True}),
        ("Adsorption", rgml.Adsorption, {}),
        ("harmonic field", HarmonicForSeveralLabels, {}),
    ]:
        proba = Model(**options).fit(graph, seeds).proba_
        rows.append((name, n_labels, 1, rank(truth, proba), even(truth, proba)))
    commonest = seeds.value_counts().rank(ascending=False)
    guessed = (1 / truth.map(commonest)).fillna(0).groupby(level=0).max().mean()
    rows.append(("commonest tags", n_labels, 1, guessed, np.nan))
    columns = ["model", "width", "depth", "reciprocal rank", "break-even point"]
    return pd.DataFrame(rows, columns=columns).round(4)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "No label can reach|The seeds show no")
    for study in sys.argv[1:] or ["networks", "tags"]:
        table = {"networks": networks, "tags": tags}[study]()
        table.to_csv(Path(__file__).with_name(f"accuracy_propagation_{study}.csv"), index=False)
