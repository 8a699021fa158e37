"""What each clustering method found, for reports."""

import math
from dataclasses import dataclass

from nvclass.clustering.models import Assignment, BinomialModel, ClusterModel, MixtureModel, TwoStepModel
from nvclass.data import Array


@dataclass(frozen=True)
class Candidate:
    """A model that was considered. Its log-likelihood is in the file's units."""

    model: str
    clusters: int
    loglik: float
    parameters: int
    rows: int

    def criterion(self, name: str) -> float:
        """With mclust's sign, larger is better, except that two-step keeps SPSS's: smaller is better."""
        value = 2 * self.loglik - self.parameters * (math.log(self.rows) if name == "bic" else 2)
        return -value if self.model == "twostep" else value


@dataclass(frozen=True)
class Result:
    model: ClusterModel
    assignment: Assignment
    chosen: Candidate
    candidates: list[Candidate]
    counts: range  # The numbers of clusters that were tried.


@dataclass(frozen=True)
class MixtureResult(Result):
    """`candidates` are best first, and leave out the fits that collapsed."""

    model: MixtureModel
    models: tuple[str, ...]  # The covariance models that were tried.
    iterations: int
    coarse: list[int]  # Columns of three values or fewer.


@dataclass(frozen=True)
class BinomialResult(Result):
    model: BinomialModel
    counted: Array  # (rows, 2): successes and trials.
    history: Array  # A row an iteration, from the start: log-likelihood, the weights, the rates.

    @property
    def iterations(self) -> int:
        return len(self.history) - 1


@dataclass(frozen=True)
class TwoStepResult(Result):
    """`candidates` run from one cluster up, and their log-likelihood is the sum of xi."""

    model: TwoStepModel
    ratios: list[float]  # Of merge distances, for each candidate.
    by_rule: int  # The number that the two-stage rule gave, before the check for a single cloud.
    preclusters: int
