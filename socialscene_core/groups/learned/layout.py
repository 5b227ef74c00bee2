"""How the features of pairs are laid out and named.

A network sees each pair twice, once from each end. From one end, that person's features are named
`own_...`, and those of the person at the other end `other_...`. Features that the two share have
neither prefix. Model files store these names, so a name never changes its meaning.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

PairFeatures = NDArray[np.float32]  # (features, 2 ends, pairs)


def feature_names(end_names: Sequence[str], shared_names: Sequence[str] = ()) -> tuple[str, ...]:
    """The names of the features that `stack_features` returns."""
    own = [f"own_{name}" for name in end_names]
    other = [f"other_{name}" for name in end_names]
    return (*own, *other, *shared_names)


def stack_features(end_blocks: Sequence[Any], shared: Sequence[Any] = ()) -> PairFeatures:
    """Join (features, 2, pairs) blocks of the two ends, and (pairs,) features that they share."""
    own = np.concatenate(end_blocks, dtype=np.float32)
    end_count = len(own)
    features = np.empty((2 * end_count + len(shared), *own.shape[1:]), np.float32)
    features[:end_count] = own
    features[end_count : 2 * end_count] = own[:, ::-1]
    if shared:
        features[2 * end_count :] = np.array(shared)[:, None]
    return features


def as_rows(features: PairFeatures) -> NDArray[np.float32]:
    """(2 · pairs, features): a row for the first end of every pair, then one for the second."""
    return features.reshape(len(features), -1).T
