"""The textbook statistics of one least-squares fit. Whatever is undefined is NaN."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr

from nvclass.data import Array
from nvclass.methods.polynomial.solve import Solution
from nvclass.prepare.scaling import rms

FULL_LEVERAGE = 1 - 1e-9  # The fit passes through such a row whatever its response.


@dataclass(frozen=True)
class White:
    statistic: float = np.nan
    freedom: int = 0
    p: float = np.nan
    # The auxiliary equation: squared residual = a + b fitted + c fitted².
    coefficients: tuple[float, ...] = ()
    r2: float = np.nan


@dataclass(frozen=True)
class Diagnostics:
    coefficients: Array
    se: Array
    t: Array
    p: Array
    fitted: Array
    residuals: Array
    leverage: Array
    studentised: Array
    cook: Array
    total_ss: float
    r2: float
    adjusted_r2: float
    f: float
    f_p: float
    aic: float
    bic: float
    durbin_watson: float
    rmse: float
    press_rmse: float
    white: White
    condition: float
    scaled_condition: float

    def influential(self) -> Array:
        """Rows with Cook's distance above 4/n, a studentised residual beyond 3 or leverage 1; worst first."""
        alone = self.leverage >= FULL_LEVERAGE
        rows = np.flatnonzero((self.cook > 4 / len(self.cook)) | (np.abs(self.studentised) > 3) | alone)
        return rows[np.argsort(-np.where(alone, np.inf, self.cook)[rows], kind="stable")]


def information(rss: float, rows: int, size: int) -> tuple[float, float]:
    """AIC and BIC, counting the coefficients but not the variance."""
    deviance = rows * (np.log(2 * np.pi * rss / rows) + 1) if rss > 0 else np.nan
    return float(deviance + 2 * size), float(deviance + size * np.log(rows))


def white_test(fitted: Array, residuals: Array) -> White:
    """n R² of the squared residuals on the fitted values and their squares, against chi-square."""
    squares = (residuals / rms(residuals)) ** 2 - 1
    if len(fitted) <= 3 or np.ptp(fitted) <= 1e-12 * np.abs(fitted).max() or rms(squares) < 1e-9:
        return White()
    centre, spread = fitted.mean(), fitted.std()
    design = np.vander((fitted - centre) / spread, 3, increasing=True)
    weights, _, rank, _ = np.linalg.lstsq(design, squares, rcond=1e-9)
    r2 = float(np.sum((design @ weights) ** 2) / np.sum(squares**2))
    statistic, slope, curve = len(fitted) * r2, weights[1] / spread, weights[2] / spread**2
    in_units = np.array(
        [1 + weights[0] - (slope - curve * centre) * centre, slope - 2 * curve * centre, curve]
    )
    coefficients = tuple((in_units * np.mean(residuals**2)).tolist())
    return White(statistic, int(rank) - 1, float(chdtrc(rank - 1, statistic)), coefficients, r2)


def f_test(solution: Solution, total_ss: float) -> tuple[float, float]:
    """F and its p, for all the terms against the constant alone."""
    terms, freedom = len(solution.terms) - 1, solution.polynomial.freedom
    if not (terms and solution.rss):
        return np.nan, np.nan
    f = max(total_ss - solution.rss, 0.0) / terms / (solution.rss / freedom)
    return f, float(fdtrc(terms, freedom, f))


def diagnose(solution: Solution, x: Array, y: Array) -> Diagnostics:
    rows, size, freedom = len(y), len(solution.terms), solution.polynomial.freedom
    fitted, leverage = solution.polynomial.evaluate(x)
    residuals = y - fitted if solution.rss else np.zeros(rows)
    coefficients, se = solution.coefficients(x, y), solution.standard_errors()
    total = float(np.sum((y - y.mean()) ** 2))
    explained = max(total - solution.rss, 0.0) if size > 1 else 0.0

    # An exact fit has no noise to test against, and the NaN carries that into each statistic.
    rss = solution.rss or np.nan
    t = coefficients / np.where(se > 0, se, np.nan)
    f, f_p = f_test(solution, total)
    room = np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.nan)
    standardised = residuals / np.sqrt(rss / freedom * room)
    left_out_variance = np.maximum(freedom - standardised**2, 1e-16) / (freedom - 1 or np.nan)
    aic, bic = information(rss, rows, size)
    condition, scaled_condition = solution.condition_numbers()
    return Diagnostics(
        coefficients=coefficients,
        se=se,
        t=t,
        p=2 * stdtr(freedom, -np.abs(t)),
        fitted=fitted,
        residuals=residuals,
        leverage=leverage,
        studentised=standardised / np.sqrt(left_out_variance),
        cook=standardised**2 * leverage / (size * room),
        total_ss=total,
        r2=explained / total,
        adjusted_r2=1 - (1 - explained / total) * (rows - 1) / freedom,
        f=f,
        f_p=f_p,
        aic=aic,
        bic=bic,
        durbin_watson=float(np.sum(np.diff(residuals) ** 2) / rss),
        rmse=rms(residuals),
        press_rmse=rms(residuals / room),
        white=white_test(fitted, residuals) if solution.rss else White(),
        condition=condition,
        scaled_condition=scaled_condition,
    )
