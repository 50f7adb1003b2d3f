"""The small tables that the golden cases share.

No feature has more distinct values than the `max_bin` it is trained with, so that XGBoost's cuts
are exact, and labels are noisy, so that two splits rarely tie.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

N_VALID = 80


@dataclass(frozen=True)
class Table:
    """Training rows, followed by `N_VALID` validation rows. NaN is a missing value."""

    features: Floats
    columns: dict[str, Floats]
    categorical: tuple[int, ...] = ()
    sparse: bool = False


def tables() -> dict[str, Table]:
    """Every table, by name."""
    return {
        "full": numeric(seed=1, missing=0.0),
        "gaps": numeric(seed=2, missing=0.2),
        "categories": categories(seed=3, missing=0.0),
        "category_gaps": categories(seed=4, missing=0.15),
        "very_sparse": sparse(seed=5, n_features=50, stored=0.05),
        "half_sparse": sparse(seed=6, n_features=8, stored=0.6),
        "256_values": many_values(seed=7, n_values=256),
        "400_values": many_values(seed=8, n_values=400),
    }


def numeric(seed: int, missing: float) -> Table:
    """Columns of 2 to 60 values on both sides of zero, and one constant column."""
    rng = np.random.default_rng(seed)
    n_rows = 240 + N_VALID
    counts = [60, 25, 9, 3, 2, 1]
    features = np.column_stack([(rng.integers(n, size=n_rows) - n // 3) / 2 for n in counts])
    features = with_gaps(rng, features, missing)
    return Table(features, targets(rng, features))


def categories(seed: int, missing: float) -> Table:
    """Categories few enough to try one by one, more than that, and many with codes left unused."""
    rng = np.random.default_rng(seed)
    n_rows = 300 + N_VALID
    codes = [np.arange(3), np.arange(9), np.sort(rng.choice(40, size=28, replace=False))]
    columns = [rng.choice(used, size=n_rows) for used in codes]
    features = np.column_stack([*columns, rng.integers(12, size=n_rows)]).astype(np.float64)
    features = with_gaps(rng, features, missing)
    return Table(features, targets(rng, features), categorical=(0, 1, 2))


def sparse(seed: int, n_features: int, stored: float) -> Table:
    """A CSR matrix with stored zeros, and a column that holds nothing."""
    rng = np.random.default_rng(seed)
    features = rng.integers(-2, 6, size=(300 + N_VALID, n_features)).astype(np.float64)
    features = with_gaps(rng, features, 1 - stored)
    features[:, 3] = np.nan
    return Table(features, targets(rng, features), sparse=True)


def many_values(seed: int, n_values: int) -> Table:
    """A first column with exactly `n_values` in the training rows, and gaps besides."""
    rng = np.random.default_rng(seed)
    n_rows = n_values + 60 + N_VALID
    features = np.column_stack([rng.integers(n, size=n_rows) for n in [n_values, 20]])
    features = with_gaps(rng, features.astype(np.float64), 0.4)
    features[:n_values, 0] = rng.permutation(n_values)
    columns = targets(rng, features)
    # The last bin and the gaps pull opposite ways, so confusing the two cannot go unseen.
    columns["real"] += 5 * (features[:, 0] == n_values - 1) - np.isnan(features[:, 0])
    return Table(features, columns)


def with_gaps(rng: np.random.Generator, features: Floats, share: float) -> Floats:
    """A copy with about this share of the values missing."""
    return np.where(rng.random(features.shape) < share, np.nan, features)


def signal(rng: np.random.Generator, features: Floats) -> Floats:
    """A noisy function of every column, in which a gap has an effect of its own."""
    total = np.zeros(len(features))
    for column in features.T:
        spread = np.ptp(np.nan_to_num(column)) + 1
        wave = np.sin(column / spread * rng.uniform(3, 12) + rng.uniform(0, 6))
        total += np.where(np.isnan(column), rng.normal(scale=0.5), wave)
    return np.asarray((total - total.mean()) / total.std() + rng.normal(scale=0.5, size=len(total)))


def targets(rng: np.random.Generator, features: Floats) -> dict[str, Floats]:
    """The columns from which a case picks its labels, weights and base margins."""
    n_rows = len(features)
    first, second, third = (signal(rng, features) for _ in range(3))
    return {
        "real": first + 1,
        "other_real": second,
        "proportion": 1 / (1 + np.exp(-first)),
        "binary": 1.0 * (first > 0.4),
        "other_binary": 1.0 * (second > 0),
        "class": 1.0 * np.argmax([first, second + 0.3, third - 0.3], axis=0),
        "weight": rng.uniform(0.1, 3, size=n_rows),
        "margin": rng.normal(scale=0.5, size=n_rows),
    }
