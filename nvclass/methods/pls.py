"""Partial least squares: regression on a few directions that covary most with the target.

Classes are regressed as 0/1 columns, and a linear discriminant turns the fitted values into probabilities.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from nvclass import progress
from nvclass.data import Array, Arrays
from nvclass.errors import InputError, SettingError
from nvclass.keys import choice, either, integer, key
from nvclass.methods.contract import Estimates, Fitted, Method, Outline, Problem, Shape
from nvclass.methods.discriminant import log_priors
from nvclass.methods.linear import evaluate, score
from nvclass.methods.recipe import Recipe
from nvclass.prepare.partition import stratified_parts
from nvclass.wording import counted

INNER_FOLDS = 5
MOST_TRIED = 30  # And one more for each class.
STACK_CELLS = 2**16  # Small fits are stacked, up to what stays in the cache, to share NumPy's calls.
NO_COMPONENT = "No component predicted better than none at all, so the model ignores the features."


# fmt: off
@dataclass(frozen=True)
class Options:
    components: int | str = key(
        "Components", either(integer(1), choice("auto")), "auto",
        "How many components to keep. auto: the count that predicts best on folds of the training rows.")
# fmt: on


@dataclass(frozen=True)
class Components:
    """The models of every count for each set of training rows. Components beyond the data's rank are 0."""

    centre: Array  # (..., sets, inputs)
    mean: Array  # (..., sets, targets)
    rotations: Array  # (..., sets, count, inputs): a row's score is (x - centre) @ rotation.
    scores: Array  # (..., sets, count, rows), held-out rows too. Orthonormal over the training rows.
    loadings: Array  # (..., sets, count, targets): a component adds score * loading to the prediction.

    def __getitem__(self, index: int | slice) -> "Components":
        return Components(*(part[index] for part in vars(self).values()))


def decompose(x: Array, y: Array, train: Array, count: int, scale: Array | float = 1.0) -> Components:
    """For x (..., rows, inputs), roughly centred, y (..., rows, targets) and masks train (..., sets, rows).

    The components are those of NIPALS. Deflating X'Y instead of X lets all sets share each product with x.
    `scale` (..., sets, inputs) multiplies each set's columns.
    """
    mask, across = train.astype(float), x.swapaxes(-1, -2)
    sizes = np.maximum(mask.sum(axis=-1, keepdims=True), 1)
    centre, mean = mask @ x / sizes, mask @ y / sizes
    targets = zip(np.moveaxis(y, -1, 0), np.moveaxis(mean, -1, 0), strict=True)
    cross = np.stack([(own[..., None, :] - m[..., None]) * mask @ x * scale for own, m in targets], axis=-2)
    weights, rotations, scores, loadings = (
        np.zeros((*like.shape[:-1], count, like.shape[-1])) for like in (centre, centre, mask, mean)
    )
    negligible = 1e-12 * np.sqrt(np.einsum("...ij,...ij->...", x, x))[..., None, None]
    for k in range(count):
        weight = _leading_direction(cross)
        # Rounding would bring back the strong directions that are already used.
        weight = weight - _combined(_overlaps(weights[..., :k, :], weight), weights[..., :k, :])
        weights[..., k, :] = weight * _inverse_length(weight, 0)
        weight = weights[..., k, :] * scale
        new = weight @ across - (weight * centre).sum(axis=-1, keepdims=True)
        known = _overlaps(scores[..., :k, :], new * mask)
        new -= _combined(known, scores[..., :k, :])
        trained = new * mask
        unit = _inverse_length(trained, negligible)
        trained *= unit
        scores[..., k, :] = new * unit
        rotations[..., k, :] = (weight - _combined(known, rotations[..., :k, :])) * unit
        loading = loadings[..., k, :] = trained @ y
        cross -= loading[..., None] * (trained @ x * scale)[..., None, :]
    return Components(centre, mean, rotations, scores, loadings)


def _leading_direction(cross: Array) -> Array:
    if cross.shape[-2] == 1:
        return cross[..., 0, :]
    return _combined(np.linalg.eigh(cross @ cross.swapaxes(-1, -2))[1][..., -1], cross)


def _overlaps(basis: Array, vector: Array) -> Array:
    return (basis @ vector[..., None])[..., 0]


def _combined(amounts: Array, basis: Array) -> Array:
    return (amounts[..., None, :] @ basis)[..., 0, :]


def _inverse_length(vector: Array, negligible: Array | float) -> Array:
    length = np.sqrt(_overlaps(vector[..., None, :], vector))
    return 1 / np.where(length > negligible, length, np.inf)


def fit(problems: Sequence[Problem]) -> list[Fitted]:
    fitted: list[Fitted] = []
    for _, run in groupby(problems, lambda problem: (problem.x.shape, problem.classes, problem.options)):
        alike = list(run)
        step = max(1, STACK_CELLS // (alike[0].x.size + 1))
        for start in range(0, len(alike), step):
            progress.pulse(len(fitted) / len(problems))
            fitted += _fit_stack(alike[start : start + step])
    return fitted


class _Tables:
    """The inputs and targets of problems of one shape, stacked and normalised."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        targets = [p.y[:, None] == np.arange(p.classes) if p.classes else p.y[:, None] for p in problems]
        self.x, self.y = np.array([p.x.T for p in problems]).swapaxes(1, 2), np.array(targets, float)
        train = np.array([p.train[None] for p in problems])
        self.x_centre, self.x_unit = _normalise(self.x, train)
        self.y_centre, self.y_unit = _normalise(self.y, train)
        self.count = _most_components(
            problems[0].recipe, Shape(self.x.shape[1], self.x.shape[2], problems[0].classes)
        )

    def model(
        self, index: int, problem: Problem, found: Components, count: int, held_out: Array | None = None
    ) -> Fitted:
        """From the first `count` components of one set of rows."""
        count, loadings = int(found.scores[:count].any(axis=1).sum()), found.loadings
        slopes = found.rotations[:count].T @ loadings[:count] / self.x_unit[index]
        arrays = {"centre": self.x_centre[index] + found.centre * self.x_unit[index]}
        if problem.classes:
            # On wide tables the training rows' own fitted values separate even noise, so held-out ones serve.
            values = found.scores[:count].T @ loadings[:count] if held_out is None else held_out
            directions, arrays["intercept"] = _discriminant(problem, values[problem.train])
            arrays["weights"] = slopes @ directions
        else:
            arrays["weights"] = slopes[:, 0] * self.y_unit[index]
            arrays["intercept"] = self.y_centre[index, 0] + found.mean[0] * self.y_unit[index]
        return Fitted(arrays, {"components": np.array([count])}, () if count else (NO_COMPONENT,))


def _fit_stack(problems: Sequence[Problem]) -> Iterator[Fitted]:
    """Set 0 of each problem is all its training rows. If the count is to be chosen, inner folds follow."""
    tables, choosing = _Tables(problems), problems[0].options.components == "auto"
    train = np.array([_with_inner_folds(p) if choosing else p.train[None] for p in problems])
    stack = decompose(tables.x, tables.y, train, tables.count)
    for index, problem in enumerate(problems):
        found = stack[index]
        if not choosing:
            yield tables.model(index, problem, found[0], tables.count)
            continue
        errors, held_out = _inner_predictions(found[1:], tables.y[index], problem.train & ~train[index, 1:])
        fitted = tables.model(index, problem, found[0], int(errors.argmin()), held_out)
        fitted.trace["inner_rmse"] = np.sqrt(errors) * tables.y_unit[index]
        yield fitted


class _LeaveOneOut:
    """With Components set, neighbouring folds share one decomposition, each with its own Scaling."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.tables = problem, _Tables([problem])
        self.step = max(
            1, 4 * STACK_CELLS // (sum(problem.x.shape) * (self.tables.count + problem.classes + 1))
        )
        self.squares = np.einsum("ij,ij->j", self.tables.x[0], self.tables.x[0])
        self.recent: dict[int, tuple[Components, Array]] = {}

    def without(self, rows: Array) -> Fitted | None:
        problem = self.problem
        if (
            len(rows) != 1
            or problem.options.components == "auto"
            or problem.recipe.scaling not in (True, False)
        ):
            return None
        stretch, place = divmod(int(rows[0]), self.step)
        if not (known := self.recent.get(stretch)):
            known = self._decompose(stretch)
            self.recent = dict(
                [*self.recent.items(), (stretch, known)][-8:]
            )  # Each thread is on its own one.
        if not known[1][place]:
            return None
        if problem.classes:
            train = np.arange(len(problem.y)) != rows[0]
            problem = replace(problem, train=train, y=np.where(train, problem.y, -1))
        return self.tables.model(0, problem, known[0][place], self.tables.count)

    def _decompose(self, stretch: int) -> tuple[Components, Array]:
        """Also which folds are accurate: not those whose row holds nearly all of a column's variance."""
        x, y, rows = self.tables.x[0], self.tables.y[0], np.arange(len(self.problem.y))
        held = rows[stretch * self.step :][: self.step]
        left = 1 - x[held] ** 2 * (len(x) / (len(x) - 1)) / np.where(self.squares > 0, self.squares, 1)
        scale = (
            np.sqrt((len(x) - 1) / len(x) / np.maximum(left, 1e-3)) if self.problem.recipe.scaling else 1.0
        )
        if self.problem.numeric is not None:
            scale = np.where(self.problem.numeric, scale, 1)
        return decompose(x, y, rows != held[:, None], self.tables.count, scale), (left > 1e-3).all(axis=1)


def _normalise(values: Array, train: Array) -> tuple[Array, Array]:
    """Centre each table in place, and give it a unit in which squares fit. That changes no component."""
    centre = (train / train.sum(axis=2, keepdims=True)) @ values
    values -= centre
    values[~train[:, 0]] = 0
    unit = np.maximum(values.max(axis=(1, 2), initial=1e-300), -values.min(axis=(1, 2), initial=0))
    values *= 1 / unit[:, None, None]
    return centre[:, 0], unit


def _with_inner_folds(problem: Problem) -> Array:
    """Groups stay whole, unless there is only one."""
    rows = np.flatnonzero(problem.train)
    strata = problem.y[rows] if problem.classes else np.zeros(len(rows), int)
    groups = None if problem.groups is None or np.ptp(problem.groups[rows]) == 0 else problem.groups[rows]
    part = np.zeros(len(problem.y), int)
    part[rows] = stratified_parts(strata, groups, INNER_FOLDS, np.random.default_rng([problem.seed, 5]))
    return problem.train & (part != np.arange(-1, INNER_FOLDS)[:, None])


def _inner_predictions(folds: Components, y: Array, tested: Array) -> tuple[Array, Array]:
    """The held-out mean squared error of each count from 0, and what the best count adds to the mean."""
    scores, loadings, mean = folds.scores, folds.loadings, folds.mean
    squares, values = np.zeros(scores.shape[1] + 1), np.zeros(y.shape)
    for fold, rows in enumerate(tested):
        own, loading, miss = scores[fold][:, rows], loadings[fold], y[rows] - mean[fold]
        products = (own @ own.T) * (loading @ loading.T)
        changes = (
            2 * np.tril(products).sum(axis=1) - products.diagonal() - 2 * (own @ miss * loading).sum(axis=1)
        )
        squares += np.append(np.square(miss).sum(), changes).cumsum()
    count = squares.argmin()
    for fold, rows in enumerate(tested):
        values[rows] = scores[fold, :count][:, rows].T @ loadings[fold, :count]
    return np.maximum(squares, 0) / tested.sum(), values


def _discriminant(problem: Problem, values: Array) -> tuple[Array, Array]:
    """Weights and intercepts for the training rows' fitted values, as normal classes of one covariance."""
    y, counts = problem.y[problem.train], problem.counts
    means = (y == np.arange(problem.classes)[:, None]) @ values / np.maximum(counts, 1)[:, None]
    residuals = values - means[y]
    within = residuals.T @ residuals / max(len(y) - np.count_nonzero(counts), 1)
    directions = np.linalg.solve(within + 1e-12 * np.eye(problem.classes), means.T)
    return directions, log_priors(problem.priors) - np.einsum("kj,jk->k", means, directions) / 2


def predict(arrays: Arrays, x: Array) -> Estimates:
    return Estimates(evaluate(arrays, x))


def _most_components(recipe: Recipe, shape: Shape) -> int:
    asked = recipe.options.components
    return min(MOST_TRIED + shape.classes if asked == "auto" else asked, shape.inputs, shape.rows - 1)


def seconds(recipe: Recipe, shape: Shape) -> float:
    count, choosing = _most_components(recipe, shape), recipe.options.components == "auto"
    step = 2e-5 + 1e-9 * shape.rows * (shape.inputs + count + shape.classes + 10) + 1e-7 * shape.classes**2
    return 2e-4 + 1e-8 * shape.rows * shape.inputs + count * step * (4 if choosing else 1)


def check(recipe: Recipe, outline: Outline) -> Iterator[InputError]:
    asked, shape = recipe.options.components, outline.shape
    if asked != "auto" and asked > (most := _most_components(recipe, shape)):
        size = f"{counted(shape.rows, 'row')} of {counted(shape.inputs, 'input')}"
        cause = f"Components is {asked}, but {size} give at most {most}."
        yield SettingError("Components", cause, "Set fewer, or leave Components out to have it chosen.")


METHOD = Method(
    "partial least squares",
    fit,
    seconds,
    score,
    predict,
    options=Options,
    check=check,
    weights_rows=False,
    batch=32,
    shows_model=True,
    is_linear=lambda recipe: True,
    updater=_LeaveOneOut,
)
