"""Sort a batch of problems into groups that can train together, and train them."""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nvclass import progress
from nvclass.data import Array
from nvclass.methods.contract import Fitted, Problem
from nvclass.methods.network.defaults import settled
from nvclass.methods.network.kernel import processor
from nvclass.methods.network.models import as_models, response_scale
from nvclass.methods.network.plan import Plan
from nvclass.methods.network.pool import Network, Start, train_networks
from nvclass.methods.network.rotation import Rotation
from nvclass.methods.network.structure import layer_sizes, starting_weights, too_large_for_lanes, weight_count

_plan = functools.cache(Plan)


class _Fit:
    """A problem, and what is trained in its place: a response in standard units, wide inputs rotated."""

    def __init__(self, given: Problem, drawer: Callable[..., Start]) -> None:
        self.given = self.trained = given
        self.draw = drawer(
            given.options, layer_sizes(given.options, given.x.shape[1], given.classes), given.seed
        )
        if not given.classes:
            mean, deviation = response_scale(given)
            self.trained = replace(given, y=(np.where(given.train, given.y, mean) - mean) / (deviation or 1))
        self.rotation = Rotation.of(given)
        self.rotated_starts: dict[int, Array] = {}
        if self.rotation:
            self.trained = replace(self.trained, x=self.rotation.inputs)

    def network(self, loop: int) -> Network:
        return Network(self.trained, loop, self._rotated_start if self.rotation else self.draw)

    def _rotated_start(self, loop: int) -> list[Array]:
        assert self.rotation
        first, *upper = self.draw(loop)
        self.rotated_starts[loop] = self.rotation.apply(first)
        return [self.rotated_starts[loop], *upper]

    def first_layers(self, trained: Array) -> Array:
        """Each loop's, for the given inputs."""
        assert self.rotation
        restored = np.empty((len(trained), self.given.x.shape[1] + 1, trained.shape[2]), np.float32)
        with np.errstate(all="ignore"):  # A network that diverged stays undefined.
            for loop, layer in enumerate(trained):
                restored[loop] = self.rotation.undo(self.draw(loop)[0], self.rotated_starts[loop], layer)
        return restored


def fit_batch(problems: Sequence[Problem]) -> list[Fitted]:
    @functools.cache
    def drawer(*settings: Any) -> Start:
        """Folds share their starting weights. A lone fit may be too large to keep them."""
        draw = functools.partial(starting_weights, *settings)
        return functools.cache(draw) if len(problems) > 1 else draw

    fits, groups = [_Fit(problem, drawer) for problem in settled(problems)], defaultdict(list)
    for fit in fits:
        # Tables of about one width train together, padded to the widest.
        problem, plan = fit.trained, choose_plan(fit.trained)
        # A lone network's rounding depends on where it pauses, so it trains by itself.
        kin = fit if plan.alone else problem.x.shape[1].bit_length()
        groups[plan, problem.seed, problem.options.shuffle, kin].append(fit)
    fitted: dict[_Fit, Fitted] = {}
    for (plan, *_), group in groups.items():
        report = functools.partial(_report, len(fitted) / len(fits), len(group) / len(fits))
        fitted |= _train_group(plan, group, report)
    return [fitted[fit] for fit in fits]


def _report(before: float, share: float, done: float) -> None:
    progress.pulse(before + share * done)


def _train_group(plan: Plan, group: Sequence[_Fit], report: Callable[[float], None]) -> dict[_Fit, Fitted]:
    kinds = defaultdict(list)  # Those whose results have one shape.
    for fit in group:
        kinds[
            fit.trained.x.shape[1], fit.given.x.shape[1], fit.given.options.loops, bool(fit.rotation)
        ].append(fit)
    networks = [
        fit.network(loop) for (*_, loops, _), fits in kinds.items() for fit in fits for loop in range(loops)
    ]
    trained, first = train_networks(plan, networks, report), 0
    fitted: dict[_Fit, Fitted] = {}
    for (inputs, _, loops, rotated), fits in kinds.items():
        part, first = slice(first, first + len(fits) * loops), first + len(fits) * loops
        views = plan.weight_views(trained.columns[part].reshape(len(fits), loops, -1), inputs)
        layers = [np.concatenate([weights, biases[..., None, :]], axis=-2) for weights, biases in views]
        if rotated:
            layers[0] = np.array([fit.first_layers(own) for fit, own in zip(fits, layers[0], strict=True)])
        models = as_models(
            [fit.given for fit in fits], layers, trained.progress[part].reshape(len(fits), loops)
        )
        fitted.update(zip(fits, models, strict=True))
    return fitted


def choose_plan(problem: Problem) -> Plan:
    """The two uses of the vectors round differently, so the choice may look at nothing but this problem."""
    recipe, (rows, inputs) = problem.recipe, problem.x.shape
    sizes = layer_sizes(recipe.options, inputs, problem.classes)
    # The share of rows held out tells how many folds there are to fill the lanes with.
    held = rows - np.count_nonzero(problem.train)
    networks = recipe.options.loops * (rows / held if held else 1)
    weights, (width, registers) = weight_count(sizes), processor()
    # Measured: the larger a network, the fuller the lanes must be to pay.
    across = networks / width < weights / (weights + 500) or too_large_for_lanes(weights, rows, inputs)
    velocity, decay = recipe.options.momentum > 0, recipe.options.decay > 0
    alone = across and networks < 2 and weights < 2000 and not (velocity or decay)
    return _plan(sizes[1:], not problem.classes, bool(across), bool(alone), velocity, decay, width, registers)
