"""The comparison of alternatives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nvclass.data import Array
from nvclass.engine.statistics import paired_p
from nvclass.engine.study import Study, error_weights
from nvclass.engine.training import Trained
from nvclass.errors import NvclassError
from nvclass.keys import show
from nvclass.methods.recipe import Recipe
from nvclass.report.document import Block, Cell, Line, Mark, Plot, Table
from nvclass.wording import percent

SIGNIFICANT = 0.05


def differences(recipes: Sequence[Recipe]) -> list[dict[str, Any]]:
    """For each candidate, the keys on which the candidates differ."""
    used = [{key.name: value for key, value in recipe.used()} for recipe in recipes]
    names = sorted(dict.fromkeys(name for one in used for name in one), key=lambda name: name != "Method")
    differing = [name for name in names if len({one[name] for one in used if name in one}) > 1]
    return [{name: one[name] for name in differing if name in one} for one in used]


def spelled(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={show(value)}" for name, value in settings.items())


@dataclass(frozen=True)
class Comparison:
    study: Study
    rows: Array  # Indices of the rows that `calls` covers.
    calls: Array  # (candidates, repeats, rows).
    failures: dict[int, NvclassError]
    chosen: Array | None = None  # By each outer fold.
    winner: int | None = None  # Where it is already settled.

    @classmethod
    def on_inner_folds(cls, study: Study, trained: Trained) -> "Comparison":
        none = np.full(len(trained.rows), -1)
        calls = np.array([[none if t.inner_calls is None else t.inner_calls] for t in trained.trials])
        failures = {candidate: t.failure for candidate, t in enumerate(trained.trials) if t.failure}
        return cls(study, trained.rows, calls, failures, winner=trained.winner)

    @cached_property
    def settings(self) -> list[dict[str, Any]]:
        return differences(self.study.recipes)

    @cached_property
    def wrong(self) -> Array:
        return self.calls != self.study.y[self.rows]

    @cached_property
    def errors(self) -> list[float]:
        means = (self.wrong.sum(axis=(1, 2)) / self.calls.shape[1]).tolist()
        return [int(mean) if mean.is_integer() else mean for mean in means]

    @cached_property
    def order(self) -> list[int]:
        """Best first."""
        weights = error_weights(self.study.common_priors, self.study.y[self.rows], self.study.classes)
        loss = (self.wrong @ weights).sum(axis=1).round(9)
        return sorted(range(len(loss)), key=lambda c: (c != self.winner, c in self.failures, loss[c]))

    @property
    def best(self) -> int:
        return self.order[0]

    @property
    def best_name(self) -> str:
        return spelled(self.settings[self.best])

    @cached_property
    def p(self) -> list[float]:
        groups = None if self.study.groups is None else self.study.groups[self.rows]
        return [paired_p(wrong, self.wrong[self.best], groups) for wrong in self.wrong]

    def always_wrong(self) -> Array:
        working = [candidate not in self.failures for candidate in range(len(self.wrong))]
        return np.flatnonzero(self.wrong[working].all(axis=(0, 1)))

    def notes(self) -> list[str]:
        return [
            f"The candidate {spelled(self.settings[candidate])} could not always be trained: {failure}"
            for candidate, failure in list(self.failures.items())[:10]
        ]

    def json(self) -> list[dict[str, Any]]:
        found = []
        for candidate, settings in enumerate(self.settings):
            failed = candidate in self.failures
            errors, p = (None, None) if failed else (self.errors[candidate], self.p[candidate])
            found.append({"settings": settings, "errors": errors, "p": p, "best": candidate == self.best})
            if self.chosen is not None:
                found[-1]["chosen_in_folds"] = int((self.chosen == candidate).sum())
        return found

    def blocks(self, folds: str) -> list[Block]:
        rows: list[Sequence[Cell]] = []
        for candidate in self.order:
            errors, p, name = self.errors[candidate], self.p[candidate], spelled(self.settings[candidate])
            verdict = "worse" if p < SIGNIFICANT else "not distinguishable"
            figures: list[Cell] = [round(errors, 1), percent(errors / len(self.rows)), f"{p:.3f}", verdict]
            if candidate in self.failures:
                figures = [None, None, None, "failed"]
            elif candidate == self.best:
                figures[2:] = [None, "best (optimistic)"]
            chosen = [] if self.chosen is None else [int((self.chosen == candidate).sum())]
            rows.append([name, *figures, *chosen])
        header = ["Candidate", "Wrong", "Error", "p", "Against the best", "Chosen in folds"][: len(rows[0])]
        caption = (
            f"All on the same {folds}. The best one's own score is optimistic, because it was picked for "
            "that score. p is from an exact paired sign test, not corrected for the number of candidates."
        )
        if self.study.common_priors != "data":
            caption += " The order weighs errors by the Priors."
        if self.chosen is not None:
            caption += " Later sections describe the best one."
        return [Table(header, rows, caption), *self._plots()]

    def _plots(self) -> Iterator[Plot]:
        for name in dict.fromkeys(name for settings in self.settings for name in settings):
            rates: dict[str, list[float]] = {}
            for candidate, settings in enumerate(self.settings):
                if name in settings and candidate not in self.failures:
                    rates.setdefault(show(settings[name]), []).append(
                        100 * self.errors[candidate] / len(self.rows)
                    )

            def marks(rates: dict[str, list[float]] = rates) -> list[Mark]:
                x, columns = range(len(rates)), list(rates.values())
                lowest = Line(x, list(map(min, columns)), markers=True)
                if max(map(len, columns)) == 1:
                    return [lowest]
                mean = Line(x, [float(np.mean(column)) for column in columns], "Mean", 1, markers=True)
                return [Line(x, lowest.y, "Lowest", markers=True), mean]

            if len(rates) > 1:
                caption = f"Error against {name}, over the candidates."
                yield Plot(f"sweep-{name}", caption, marks, name, "Error, %", x_ticks=list(rates), height=3)
