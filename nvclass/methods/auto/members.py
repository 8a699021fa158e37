"""The ensemble's members, and the settings among which each chooses."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods.auto import additive, boosting, forests, kernels, linear, quadratic
from nvclass.methods.auto.inputs import Inputs
from nvclass.methods.auto.sample import Sample

Settings = tuple[tuple[float, ...], ...]
ONE_SETTING: Settings = ((),)


@dataclass(frozen=True)
class Member:
    name: str  # Prefixes its arrays in the model file.
    title: str
    # One model for all the settings, which are rows. The flag is True for a model that is kept.
    fit: Callable[[Sample, Array, np.random.Generator, bool], Arrays]
    # (settings, rows, outputs): about a third of the log odds, or the response less its mean.
    evidence: Callable[[Arrays, Inputs], Array]
    setting_names: tuple[str, ...]
    for_classes: Settings  # Empty if it does not serve that target.
    for_response: Settings
    most_classes: float = np.inf
    fewest_columns: int = 0

    def suits(self, sample: Sample) -> bool:
        fits = sample.classes <= self.most_classes and sample.inputs.robust.shape[1] >= self.fewest_columns
        return fits and len(self.settings(sample.classes)) > 0

    def settings(self, classes: int) -> Array:
        return np.array(self.for_classes if classes else self.for_response, float)

    def penalties(self, classes: int) -> Array:
        """For each setting, in nats. A tiny ridge can fit a few rows by luck, then extrapolate wildly."""
        settings = self.settings(classes)
        if classes or "ridge" not in self.setting_names:
            return np.zeros(len(settings))
        return -np.log10(settings[:, self.setting_names.index("ridge")]).clip(max=0)


def grid(*values: tuple[float, ...]) -> Settings:
    return tuple(product(*values))


KERNEL = ("narrowness", "ridge")
# fmt: off
LINEAR = Member(
    "linear", "linear", linear.fit, linear.evidence, ("ridge",),
    grid((2, 0.3, 0.04, 0.003, 1e-5)),
    grid((10, 3, 1, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-9)))
ADDITIVE = Member(
    "additive", "additive", additive.fit, additive.evidence, ("ridge",),
    grid((100, 15, 2, 0.2, 0.01)), grid((300, 50, 10, 2, 0.3, 0.01)))
GAUSSIAN = Member(
    "gaussian", "Gaussian kernel ridge", kernels.fit_gaussian, kernels.evidence, KERNEL,
    ((0.7, 0.3), (0.7, 0.01), (4, 0.1)),
    grid((0.02, 0.1), (0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-7)) + grid((0.5, 2, 8), (1, 0.2, 0.03, 0.003, 1e-4)))
MEMBERS = (
    LINEAR,
    Member(
        "quadratic", "quadratic discriminant", quadratic.fit, quadratic.evidence, ("ridge", "pooling"),
        grid((0.4, 0.05, 0.003), (0.6, 0.1)), ()),
    ADDITIVE,
    GAUSSIAN,
    Member(
        "scaled", "kernel ridge with learned scales", kernels.fit_scaled, kernels.evidence, KERNEL,
        ((0.5, 0.4), (0.5, 0.02), (4, 0.3)),
        grid((0.03,), (0.1, 0.01, 1e-3, 1e-4, 1e-6)) + grid((0.4, 4), (1, 0.2, 0.03, 0.003))),
    Member(
        "trees", "randomised trees", forests.fit_axis_aligned, forests.evidence, (),
        ONE_SETTING, ONE_SETTING),
    Member(
        "oblique", "oblique randomised trees", forests.fit_oblique, forests.evidence, (),
        ONE_SETTING, (), fewest_columns=forests.MIXED + 1),
    Member(
        "boosted", "boosted trees", boosting.fit, boosting.evidence, ("share of trees",),
        grid((0.2, 0.5, 1)), grid((0.06, 0.12, 0.25, 0.5, 1)), most_classes=20),
)
# fmt: on
