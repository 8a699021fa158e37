"""Least squares on a chosen set of terms."""

from dataclasses import dataclass

import numpy as np

from nvclass.data import Array
from nvclass.methods.polynomial.algebra import invert, lengths, triangle
from nvclass.methods.polynomial.equation import Polynomial
from nvclass.methods.polynomial.factor import Factor, independent_columns
from nvclass.methods.polynomial.terms import Term


@dataclass(frozen=True)
class Solution:
    """The chosen terms are centred design @ axes @ mixing, and centred design @ axes = Q @ upper."""

    terms: tuple[Term, ...]
    polynomial: Polynomial
    axes: Array
    mixing: Array
    upper: Array
    coordinates: Array  # Of the fit, along `axes`.
    rss: float

    @property
    def _exponents(self) -> Array:
        return self.polynomial.basis.unit_exponents(self.terms)

    def coefficients(self, x: Array, y: Array) -> Array:
        """In the file's units. Undoing the centring cancels digits, so it is done in extended precision."""
        basis, whitener = self.polynomial.basis, self.polynomial.whitener
        coordinates = self.coordinates.astype(np.longdouble)
        if self.rss < 1e-10 * len(y) * y.var():
            # So close a fit that rounding, not noise, limits the coefficients: refine them once.
            weights, slope = self.axes @ coordinates, np.zeros(len(basis.terms))
            for rows in basis.chunks(len(x)):
                design = basis.design(x[rows], np.longdouble)
                slope += (y[rows] - design @ weights) @ design
            coordinates += invert(self.upper) @ (slope @ whitener)
        for last in reversed(range(len(coordinates))):
            coordinates[last] /= self.mixing[last, last]
            coordinates[:last] -= coordinates[last] * self.mixing[:last, last]
        return np.ldexp(coordinates.astype(float), -self._exponents)

    def standard_errors(self) -> Array:
        spread = lengths((invert(self.mixing) @ invert(self.upper)).T)
        return np.ldexp(self.polynomial.sigma * spread, -self._exponents)

    def condition_numbers(self) -> tuple[float, float]:
        """Of the design in the file's units, and with each column scaled to length 1."""
        root = self.upper @ self.mixing
        in_units = np.ldexp(root, self._exponents - self._exponents.max())
        return float(np.linalg.cond(in_units)), float(np.linalg.cond(root / lengths(root)))


def solve(factor: Factor, chosen: Array) -> Solution:
    """Fit these terms, less any that these rows cannot tell from earlier ones."""
    whole, size = factor.basis, len(chosen)
    terms, basis, places, axes, mixing = whole.span(tuple(chosen.tolist()))
    reduced = triangle(np.column_stack([factor.root[:, places] @ axes, factor.effects]))
    upper, effects = reduced[:size, :size], reduced[:size, size]
    if len(factor.independent) < len(whole.terms):
        kept, _ = independent_columns(upper, factor.noise)
        if len(kept) < size:
            return solve(factor, chosen[kept])

    inverse = invert(upper)
    coordinates = inverse @ effects
    coordinates[0] += factor.offset * axes[0, 0]
    rss, freedom = factor.rss + float(np.sum(reduced[size:] ** 2)), factor.rows - size
    if rss <= freedom * factor.least_variance:
        rss = 0.0
    sigma = float(np.sqrt(rss / freedom)) if freedom else np.nan
    polynomial = Polynomial(basis, axes @ coordinates, axes @ inverse, sigma, freedom)
    return Solution(terms, polynomial, axes, mixing, upper, coordinates, rss)
