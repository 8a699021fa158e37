"""Members that fit the targets by kernel ridge regression, each with its own measure of distance."""

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods.auto.inputs import Inputs
from nvclass.methods.auto.sample import Sample

MOST_CENTRES = 1500  # Beyond this, all rows are fitted with kernels centred on only this many.
INNER_ROWS = 700  # The same limit for inner folds and for learning the scales.
INNER_CENTRES = 400  # Beyond it, enough to rank the settings.
MOST_COLUMNS = 1000
SCALE_ROUNDS = 2
SINGLE_PRECISION_RIDGE = 0.003  # From here up the ridge hides the rounding, and the fit is thrice as fast.
ROWS_AT_ONCE = 2000


def fit_gaussian(sample: Sample, settings: Array, rng: np.random.Generator, final: bool) -> Arrays:
    columns = sample.best_columns(MOST_COLUMNS)
    metric = {"columns": columns, "scales": np.ones(len(columns)), "matern": np.array(False)}
    return _fit(sample, metric, settings, rng, final)


def fit_scaled(sample: Sample, settings: Array, rng: np.random.Generator, final: bool) -> Arrays:
    columns, rows = sample.best_columns(), _some_rows(sample, INNER_ROWS, rng)
    x, start = sample.inputs.robust[rows][:, columns], np.sqrt(sample.emphasis[columns])
    scales = _learn_scales(x, sample.contrasts[rows], start)
    return _fit(
        sample, {"columns": columns, "scales": scales, "matern": np.array(True)}, settings, rng, final
    )


def evidence(arrays: Arrays, inputs: Inputs) -> Array:
    squares = _squared_distances(inputs.robust[:, arrays["columns"]] * arrays["scales"], arrays["centres"])
    answers = np.empty((len(arrays["weights"]), len(squares), arrays["weights"].shape[-1]))
    for narrowness, alike in _runs(arrays["narrowness"]):
        answers[alike] = _similarity(squares, narrowness, arrays["matern"]) @ arrays["weights"][alike]
    return answers


def _runs(values: Array) -> list[tuple[float, slice]]:
    listed = values.tolist()
    return [(v, slice(listed.index(v), listed.index(v) + listed.count(v))) for v in dict.fromkeys(listed)]


def _squared_distances(a: Array, b: Array) -> Array:
    squares = a @ (-2 * b.T)
    squares += np.einsum("ij,ij->i", a, a)[:, None]
    squares += np.einsum("ij,ij->i", b, b)
    return np.maximum(squares, 0, out=squares)


def _similarity(squares: Array, narrowness: float, matern: Array) -> Array:
    """Matérn 3/2 or Gaussian, plus 1 for an intercept."""
    values = squares * (3 * narrowness if matern else -narrowness / 2)
    if matern:
        decay = np.exp(-np.sqrt(values, out=values))
        values += 1
        values *= decay
    else:
        np.exp(values, out=values)
    values += 1
    return values


def _fit(sample: Sample, metric: Arrays, settings: Array, rng: np.random.Generator, final: bool) -> Arrays:
    """Settings are (narrowness, ridge), with equal narrownesses together."""
    from nvclass.methods.auto.compiled.cholesky import solve

    x, matern = sample.inputs.robust[:, metric["columns"]], metric["matern"]
    scales = _unit_distance(x, metric["scales"])
    x *= scales
    most = MOST_CENTRES if final or len(x) <= INNER_ROWS else INNER_CENTRES
    centres = x[_some_rows(sample, most, rng)]
    single = len(centres) == len(x) and settings[:, 1].min() >= SINGLE_PRECISION_RIDGE
    rounded = centres.astype(np.float32) if single else centres
    squares = _squared_distances(rounded, rounded)
    weights = np.empty((len(settings), len(centres), len(sample.present)))
    for narrowness, alike in _runs(settings[:, 0]):
        ridges, gram = settings[alike, 1].copy(), _similarity(squares, narrowness, matern)
        if len(centres) == len(x):
            weights[alike] = solve(gram, ridges, sample.centred)
        else:
            normal, moments = _normal_equations(x, centres, sample.centred, narrowness, matern)
            jitter = np.array([1e-14 * normal.trace()])
            weights[alike] = [solve(normal + ridge * gram, jitter, moments)[0] for ridge in ridges]
    return metric | {"scales": scales, "centres": centres, "narrowness": settings[:, 0], "weights": weights}


def _normal_equations(
    x: Array, centres: Array, targets: Array, narrowness: float, matern: Array
) -> tuple[Array, Array]:
    """Least squares on the centres' kernels (Nyström's method), in time linear in the rows."""
    normal, moments = np.zeros((len(centres), len(centres))), np.zeros((len(centres), targets.shape[1]))
    for start in range(0, len(x), ROWS_AT_ONCE):
        block = _similarity(_squared_distances(x[start : start + ROWS_AT_ONCE], centres), narrowness, matern)
        normal += block.T @ block
        moments += block.T @ targets[start : start + ROWS_AT_ONCE]
    return normal, moments


def _learn_scales(x: Array, targets: Array, scales: Array) -> Array:
    """Stretch each column by the fit's root mean square slope along it, and fit again.

    This is the diagonal recursive feature machine of Radhakrishnan, Beaglehole, Pandit and Belkin (2024).
    """
    from nvclass.methods.auto.compiled.cholesky import solve

    targets = np.ascontiguousarray(targets)
    for _ in range(SCALE_ROUNDS):
        scales = _unit_distance(x, scales) * 1.15
        z = (x * scales).astype(np.float32)
        distances = np.sqrt(_squared_distances(z, z))
        decay = np.exp(-distances)
        weights = solve((1 + distances) * decay + 1, np.array([0.1]), targets)[0].astype(np.float32)
        slopes = ((decay @ w)[:, None] * z - decay @ (w[:, None] * z) for w in weights.T)
        sizes = np.sqrt(sum((slope**2).sum(axis=0) for slope in slopes))
        if sizes.max() < 1e-5:  # A flat fit, as when equal rows have opposite labels.
            break
        scales = scales * sizes
    return scales


def _unit_distance(x: Array, scales: Array) -> Array:
    """The multiple of `scales` that makes the mean squared distance between rows 1."""
    distance = np.sqrt(2 * x.var(axis=0) @ scales**2)
    return scales / distance if distance > 1e-9 else scales


def _some_rows(sample: Sample, most: int, rng: np.random.Generator) -> Array | slice:
    """All rows, or `most` of them with the classes as even as they allow, so that rare ones stay."""
    rows = len(sample.y)
    if rows <= most:
        return slice(None)
    return np.argsort(rng.random(rows) * (sample.average[sample.y] if sample.classes else 1))[:most]
