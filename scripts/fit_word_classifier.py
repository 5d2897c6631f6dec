"""Fit ad-fraud's `word_classifier` to 10,000 labelled documents from training seeds.

Each tool gets a multinomial logistic regression, with classes weighted equally so that its answers
say as much as they can. Cross-validation picks the L2 penalty, and gives the chances of misreading
with which the agent plans. It takes about a minute. Run it after any change to the documents.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import optimize, sparse, special

import longgame
from longgame.core.seeds import derive_seed, training_seeds
from longgame.games.ad_fraud import ads
from longgame.games.ad_fraud.model import LEVELS, TOOLS, Tool
from longgame.games.ad_fraud.players.word_classifier import FITTED, features
from longgame.games.ad_fraud.posterior import Array
from longgame.games.ad_fraud.view import Document

DOCUMENTS, BANK, FOLDS = 10_000, 0xD0551E25, 4
PENALTIES = (3.0, 30.0, 300.0)
LEAST_COUNT = 3

Labels = np.typing.NDArray[np.intp]


def labelled() -> Iterator[tuple[Tool, str, int]]:
    game = longgame.make("ad-fraud", solo=True)
    for seed in training_seeds(BANK, DOCUMENTS):
        for task in game.extra_tasks:
            world = game.start(task, seed).world
            for index in range(len(world.ads)):
                for tool in TOOLS:
                    document = ads.find(world, index, tool)
                    assert isinstance(document, Document)
                    yield tool, str(document.text), LEVELS.index(document.level)


def fit(counts: sparse.csr_array, labels: Labels, penalty: float) -> Array:
    """Weights by feature and level. A level that never occurs is never chosen."""
    levels, sizes = np.unique(labels, return_counts=True)
    truth = labels[:, None] == levels
    weight = (truth @ (len(labels) / len(levels) / sizes))[:, None]

    def loss(flat: Array) -> tuple[float, Array]:
        log_probs = special.log_softmax(counts @ flat.reshape(-1, len(levels)), axis=1)
        slope = counts.T @ (weight * (np.exp(log_probs) - truth))
        value = penalty * flat @ flat / 2 - (weight * truth * log_probs).sum()
        return float(value), slope.ravel() + penalty * flat

    start = np.zeros(counts.shape[1] * len(levels))
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-6).x
    weights = np.full((counts.shape[1], len(LEVELS)), -1.0)
    weights[:, levels] = best.reshape(-1, len(levels))
    return weights


def cross_validated(counts: sparse.csr_array, labels: Labels, penalty: float) -> Array:
    """The chances by level as read, and true level."""
    tally, fold_of = np.zeros((len(LEVELS), len(LEVELS))), np.arange(len(labels)) % FOLDS
    for fold in range(FOLDS):
        train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        read = (counts[test] @ fit(counts[train], labels[train], penalty)).argmax(axis=1)
        np.add.at(tally, (read, labels[test]), 1)
    return np.asarray(tally / np.maximum(1, tally.sum(axis=0)))


def main() -> None:
    documents = list(islice(labelled(), DOCUMENTS))
    arrays, confusion = {}, []
    for tool in TOOLS:
        texts = [features(text) for kind, text, _ in documents if kind == tool]
        labels = np.array([level for kind, _, level in documents if kind == tool])
        seen = Counter(feature for text in texts for feature in text)
        column = {f: i for i, f in enumerate(sorted(f for f in seen if seen[f] >= LEAST_COUNT))}
        cells = [(row, column[f]) for row, text in enumerate(texts) for f in text if f in column]
        counts = sparse.csr_array((np.ones(len(cells)), tuple(np.array(cells).T)))
        tried = {penalty: cross_validated(counts, labels, penalty) for penalty in PENALTIES}
        penalty = max(tried, key=lambda each: tried[each].trace())
        confusion.append(tried[penalty])
        arrays[f"{tool}_features"] = np.array(list(column))
        arrays[f"{tool}_weights"] = fit(counts, labels, penalty).astype(np.float16)
        kinds = len(set(labels))
        accuracy = tried[penalty].trace() / kinds
        print(f"{tool}: balanced accuracy {accuracy:.0%}, by chance {1 / kinds:.0%}, L2 {penalty}")
    # A test compares these with the documents of today, so that the fit cannot go stale.
    arrays["sample"] = np.array([derive_seed(0, text) for _, text, _ in documents[:300]], np.uint64)
    np.savez_compressed(FITTED, allow_pickle=False, confusion=np.array(confusion), **arrays)


if __name__ == "__main__":
    main()
