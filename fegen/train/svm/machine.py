"""A one-versus-one SVM with a Gaussian kernel: trained by LIBSVM, kept as plain arrays."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

_BATCH = 256  # rows scored at once


@dataclass(frozen=True, eq=False)
class Machine:
    labels: np.ndarray
    """(K,) the label values that it tells apart, rising."""
    support: np.ndarray
    """(S, D) support vectors, in the order of their classes."""
    starts: np.ndarray
    """(K + 1,) where each class's support vectors start."""
    weights: np.ndarray
    """(S, K) each vector's weight for its own class against each other."""
    offsets: np.ndarray
    """(K, K) the intercept for the row's class against the column's."""
    gamma: np.ndarray
    """A scalar: the kernel is exp(-gamma |a - b|^2)."""

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """(N, K) contests won, with ties broken by the summed margins."""
        scores = np.empty((len(rows), len(self.labels)))
        owned = [slice(*ends) for ends in zip(self.starts, self.starts[1:], strict=False)]
        for start in range(0, len(rows), _BATCH):
            near = _kernel(rows[start : start + _BATCH], self.support, float(self.gamma))
            pulls = np.stack([near[:, own] @ self.weights[own] for own in owned], axis=1)
            margins = pulls - pulls.transpose(0, 2, 1) + self.offsets
            total = margins.sum(axis=2)
            scores[start : start + _BATCH] = (margins > 0).sum(axis=2) + total / (
                3 + 3 * abs(total)
            )
        return scores


def train_machine(rows: np.ndarray, labels: np.ndarray, penalty: float) -> Machine:
    """LIBSVM gets each pair's kernel ready made, since BLAS computes it many times faster."""
    from sklearn.svm import SVC

    values = np.unique(labels)
    members = [np.flatnonzero(labels == value) for value in values]
    # One over the mean squared distance between two rows: the usual choice for bags of words.
    gamma = 1 / max(2 * float(rows.var(axis=0).sum()), 1e-6)
    weights = np.zeros((len(rows), len(values)), np.float32)
    offsets = np.zeros((len(values), len(values)))
    for a, b in combinations(range(len(values)), 2):
        both = np.concatenate([members[a], members[b]])
        pair, is_a = rows[both], labels[both] == values[a]
        svm = SVC(C=penalty, kernel="precomputed").fit(_kernel(pair, pair, gamma), is_a)
        weights[both[svm.support_], np.where(is_a[svm.support_], b, a)] = abs(svm.dual_coef_[0])
        offsets[a, b], offsets[b, a] = svm.intercept_[0], -svm.intercept_[0]
    kept = [each[weights[each].any(axis=1)] for each in members]
    order, starts = np.concatenate(kept), np.cumsum([0, *map(len, kept)])
    return Machine(values, rows[order], starts, weights[order], offsets, np.array(gamma))


def _kernel(a: np.ndarray, b: np.ndarray, gamma: float) -> np.ndarray:
    values = a @ b.T
    values -= np.einsum("ij,ij->i", a, a)[:, None] / 2
    values -= np.einsum("ij,ij->i", b, b) / 2
    values *= 2 * gamma
    return np.exp(values, out=values)
