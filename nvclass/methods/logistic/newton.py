"""Newton's method with a line search (Nocedal and Wright 2006, chapters 3 and 7), for a batch of fits.

Each fit takes its own steps and stops by its own test, so its answer is the same in any batch.
"""

from collections.abc import Callable

import numpy as np

from nvclass.data import Array
from nvclass.methods.logistic.objective import Batch, dot, some

TOLERANCE = 1e-6  # The error left in any logit.
MOST_STEPS = 100
FEW_COEFFICIENTS = 80  # Up to here, forming the Hessian is cheaper than conjugate gradients.
MANY_COEFFICIENTS = 3000  # Beyond this, it would take too much memory.
BLOCK_COLUMNS = 64  # Up to here, each class's own block of the Hessian preconditions them.
THINNING = 8  # A long table starts from the solution for one row in so many,
THINNED_ROWS = 500  # if that leaves as many as these.
CHEAP_HESSIAN = 30  # Coefficients.
MOST_DRIFT = 0.3  # In any logit.
LARGEST_TRACE = 1e8  # Beyond this, rounding in the rows' products would show beside the penalty.


def minimise(batch: Batch) -> tuple[Array, Array]:
    """The coefficients, and whether each fit converged."""
    fits, columns, rows = batch.z.shape
    solution, converged = np.empty((fits, batch.member.shape[1] - 1, columns)), np.empty(fits, bool)
    wide = (columns > 1.5 * rows) & (rows * (1 / batch.penalty[:, 0, 1:]).sum(axis=1) < LARGEST_TRACE)
    for chosen, solve in ((wide, _in_span), (~wide, _newton)):
        if chosen.any():
            solution[chosen], converged[chosen] = solve(batch.only(chosen))
    return solution, converged


def _in_span(batch: Batch) -> tuple[Array, Array]:
    """The weights lie in the span of the rows, so a square factor of the rows' products can stand in."""
    fits, _, rows = batch.z.shape
    root = np.sqrt(batch.penalty[:, :, 1:])
    z = batch.z[:, 1:] / root.swapaxes(1, 2)
    products = z.swapaxes(1, 2) @ z
    products += (1e-15 * products.trace(axis1=1, axis2=2) + 1e-100)[:, None, None] * np.eye(rows)
    factor, penalty = np.ones((fits, rows + 1, rows)), np.ones((fits, 1, rows + 1))
    factor[:, 1:], penalty[:, :, 0] = np.linalg.cholesky(products, upper=True), 0
    squares = np.square(factor).sum(axis=2)[:, None]
    found, converged = _newton(Batch(factor, batch.member, batch.weights, penalty, squares))
    duals = np.linalg.solve(factor[:, 1:], found[:, :, 1:].swapaxes(1, 2))
    return np.concatenate([found[:, :, :1], (z @ duals).swapaxes(1, 2) / root], axis=2), converged


def _newton(batch: Batch, tolerance: float = TOLERANCE) -> tuple[Array, Array]:
    coefficients = _start(batch)
    fits, rows = len(coefficients), batch.z.shape[2]
    solution, converged, active = np.empty_like(coefficients), np.zeros(fits, bool), np.arange(fits)
    value, probability = batch.evaluate(coefficients)
    change, rounding = np.ones_like(value), 1e-15 * rows
    direct = np.full(fits, coefficients[0].size <= FEW_COEFFICIENTS)
    # Forming a long table's Hessian is most of the work, so it is kept until the logits have drifted.
    hessians, drift = np.empty((fits, 0, 0)), np.full_like(value, np.inf)
    allowed = MOST_DRIFT if rows >= THINNING * THINNED_ROWS and coefficients[0].size > CHEAP_HESSIAN else 0
    for _ in range(MOST_STEPS):
        gradient = batch.gradient(coefficients, probability)
        step, inexactness = np.empty_like(gradient), np.clip(change / 3, 0.02, 0.3)
        if (rest := ~direct).any():
            step[rest], direct[rest] = _conjugate_gradients(
                batch.only(rest), some(probability, rest), gradient[rest], inexactness[rest]
            )
        if direct.any():
            if not hessians.size:
                hessians = np.empty((len(step), step[0].size, step[0].size))
            if (stale := direct & (drift.ravel() >= allowed)).any():
                hessians[stale], drift[stale] = batch.only(stale).hessian(some(probability, stale)), 0
            exact = np.linalg.solve(some(hessians, direct), gradient[direct].reshape(-1, step[0].size, 1))
            step[direct], inexactness[direct] = exact.reshape(-1, *step.shape[1:]), drift[direct]
        moves, fall = step @ batch.z, dot(gradient, step)
        change = np.abs(moves, out=moves).max(axis=(1, 2), keepdims=True)
        change = np.maximum(change, np.abs(step).max(axis=(1, 2), keepdims=True))
        drift += change
        done = ((change * (change + inexactness) < tolerance) | (np.abs(fall) < rounding / 1e3)).ravel()
        if done.any():
            solution[active[done]], converged[active[done]] = (coefficients - step)[done], True
            if done.all():
                return solution, converged
            batch = batch.only(~done)
            state = (active, direct, coefficients, value, step, fall, change, hessians, drift)
            active, direct, coefficients, value, step, fall, change, hessians, drift = (
                a[~done] for a in state
            )
        coefficients, value, probability = _line_search(batch, coefficients, value + rounding, step, fall)
    solution[active] = coefficients
    return solution, converged


def _start(batch: Batch) -> Array:
    """The classes' shares or, for a long table, a rough solution for some of its rows."""
    (fits, columns, rows), classes = batch.z.shape, batch.member.shape[1]
    totals = np.log((batch.member * batch.weights).sum(axis=2))
    start = np.zeros((fits, classes - 1, columns))
    start[:, :, 0] = totals[:, 1:] - totals[:, :1]
    if rows // THINNING >= max(THINNED_ROWS, 10 * columns, 10 * classes):
        thinned = batch.thinned(THINNING)
        whole = np.count_nonzero(thinned.member, axis=2).min(axis=1) > 0  # No class is missing.
        if whole.any():
            start[whole] = _newton(thinned.only(whole), 1.0)[0]
    return start


def _line_search(batch: Batch, start: Array, ceiling: Array, step: Array, fall: Array) -> tuple[Array, ...]:
    """Halve each step until the objective falls by a share of what its slope promises."""
    length = np.ones_like(fall)
    while True:
        trial = start - length * step
        value, probability = batch.evaluate(trial)
        too_long = (value > ceiling * (1 + 1e-13) - 1e-2 * length * fall) & (length > 1e-20)
        if not too_long.any():
            return trial, value, probability
        length[too_long] /= 2


def _conjugate_gradients(
    batch: Batch, probability: Array, gradient: Array, inexactness: Array
) -> tuple[Array, Array]:
    """Newton's step, until the residual has shrunk by `inexactness`. A fit that gets there stands still.

    Also returns the fits that are so ill-conditioned that forming the Hessian would be quicker.
    """
    count = gradient[0].size
    affordable = count <= MANY_COEFFICIENTS
    patience = 10 + int(count / 16 * (1 + count / batch.z.shape[2])) if affordable else count
    precondition = _preconditioner(batch, probability)
    probability = probability[:, 1:]
    weighted = probability * batch.weights
    step, residual = np.zeros_like(gradient), gradient.copy()
    direction = precondition(residual)
    size = dot(residual, direction)
    goal, going = size * inexactness**2, size > 0
    for _ in range(patience):
        product = batch.hessian_times(probability, weighted, direction)
        curvature = dot(direction, product)
        going &= curvature > 0
        length = np.divide(size, curvature, out=np.zeros_like(size), where=going)
        step += length * direction
        residual -= length * product
        scaled = precondition(residual)
        before, size = size, dot(residual, scaled)
        going &= size > goal
        if not going.any():
            break
        direction = scaled + np.divide(size, before, out=np.zeros_like(size), where=going) * direction
    return step, going.ravel() & affordable


def _preconditioner(batch: Batch, probability: Array) -> Callable[[Array], Array]:
    """Treats each class, the first too, as if the others stood still."""
    curvature = probability * (1 - probability) * batch.weights + 1e-15
    columns = batch.z.shape[1]
    if blocks := columns <= BLOCK_COLUMNS:
        inverse = np.linalg.inv(batch.grams(curvature) + batch.penalty[..., None] * np.eye(columns))
    else:
        inverse = 1 / (curvature.mean(axis=2, keepdims=True) * batch.squares + batch.penalty)

    def precondition(residual: Array) -> Array:
        every = np.concatenate([-residual.sum(axis=1, keepdims=True), residual], axis=1)
        scaled = (inverse @ every[..., None])[..., 0] if blocks else inverse * every
        return scaled[:, 1:] - scaled[:, :1]

    return precondition
