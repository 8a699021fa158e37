"""The comparison of alternatives on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nvclass.data import Array
from nvclass.engine.crossval import HeldOut
from nvclass.engine.study import Study
from nvclass.engine.training import Trained
from nvclass.errors import NvclassError
from nvclass.methods.recipe import Recipe

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Comparison:
    study: Study
    rows: Array  # Indices of the rows that `decisions` covers.
    decisions: Array  # (candidates, repeats, rows).
    failures: dict[int, NvclassError]
    chosen: Array | None = None  # By each outer fold.
    winner: int | None = None  # Where it is already settled.

    @classmethod
    def on_outer_folds(cls, study: Study, held_out: HeldOut) -> "Comparison":
        chosen = np.array([fold.candidate for fold in held_out.kept])
        return cls(study, held_out.rows, held_out.candidate_decisions, held_out.failures, chosen)

    @classmethod
    def on_inner_folds(cls, study: Study, trained: Trained) -> "Comparison":
        rows = trained.trials[trained.winner].inner_rows
        rows = trained.rows if rows is None else rows
        none = np.full(len(rows), np.nan)
        decisions = np.array(
            [[none if t.inner_decisions is None else t.inner_decisions] for t in trained.trials]
        )
        failures = {candidate: t.failure for candidate, t in enumerate(trained.trials) if t.failure}
        return cls(study, rows, decisions, failures, winner=trained.winner)

    @cached_property
    def settings(self) -> list[dict[str, Any]]:
        return differences(self.study.recipes)

    @cached_property
    def losses(self) -> Array:
        """(candidates, rows), averaged over repeats."""
        return self.study.target.loss(self.decisions, self.rows).mean(axis=1)

    @cached_property
    def figures(self) -> Array:
        """Error rates, weighted by any priors, or RMSEs."""
        return self.study.target.figure(self.losses.mean(axis=1))

    @cached_property
    def errors(self) -> list[float]:
        """Rows called wrongly, averaged over repeats."""
        means = (self.decisions != self.study.y[self.rows]).sum(axis=2).mean(axis=1).tolist()
        return [int(mean) if mean.is_integer() else mean for mean in means]

    @cached_property
    def order(self) -> list[int]:
        """Best first."""
        figures = [float(f"{figure:.9g}") for figure in np.nan_to_num(self.figures, nan=np.inf)]
        return sorted(range(len(figures)), key=lambda c: (c != self.winner, c in self.failures, figures[c]))

    @property
    def best(self) -> int:
        return self.order[0]

    @cached_property
    def p(self) -> list[float]:
        """Against the best. Any pair might have come out as best and worst, so all pairs are counted."""
        groups = None if self.study.samples is None else self.study.samples[self.rows]
        count = len(self.losses) - len(self.failures)
        pairs = max(count * (count - 1) // 2, 1)
        return [
            min(1.0, pairs * sign_test(losses - self.losses[self.best], groups)) for losses in self.losses
        ]

    def worse(self, candidate: int) -> bool:
        return self.p[candidate] < SIGNIFICANT

    def always_wrong(self) -> Array:
        """Places in `rows`."""
        working = [candidate not in self.failures for candidate in range(len(self.decisions))]
        return np.flatnonzero((self.decisions[working] != self.study.y[self.rows]).all(axis=(0, 1)))


def differences(recipes: Sequence[Recipe]) -> list[dict[str, Any]]:
    """For each candidate, the keys on which the candidates differ."""
    used = [{key.name: value for key, value in recipe.used()} for recipe in recipes]
    names = sorted(dict.fromkeys(name for one in used for name in one), key=lambda name: name != "Method")
    differing = [name for name in names if len({one[name] for one in used if name in one}) > 1]
    return [{name: one[name] for name in differing if name in one} for one in used]


def sign_test(difference: Array, groups: Array | None) -> float:
    """Exact and two-sided (McNemar's, for errors), on the rows or groups where two losses differ."""
    from scipy.special import bdtr

    if groups is not None:
        difference = np.bincount(groups, difference)
    least = 1e-9 * np.abs(difference).max()
    worse, better = int((difference > least).sum()), int((difference < -least).sum())
    return min(1.0, 2 * float(bdtr(min(worse, better), worse + better, 0.5))) if worse + better else 1.0
