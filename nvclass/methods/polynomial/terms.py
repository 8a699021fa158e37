"""Polynomial terms, and the centred basis in which they are computed.

A model is a choice among products of the columns in their own units. Those products are nearly
parallel when a column lies far from zero, so the arithmetic is done on products of centred
columns, and `Basis.expansion` writes each real term exactly in terms of those.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from nvclass.data import Array

Term = tuple[int, ...]  # The columns multiplied, sorted: () is the constant and (0, 0, 2) is a²c.

_CHUNK_CELLS = 2**19
_SPANS_KEPT = 16


def count_terms(numeric: int, indicators: Sequence[int], degree: int) -> int:
    """How many terms `all_terms` gives, where each category has this many 0/1 columns."""
    ways = [1] + [0] * degree  # To multiply indicators of so many different categories.
    for count in indicators:
        ways = [1] + [ways[used] + count * ways[used - 1] for used in range(1, degree + 1)]
    return sum(way * math.comb(numeric + degree - used, numeric) for used, way in enumerate(ways))


def all_terms(category: Sequence[int | None], degree: int) -> tuple[Term, ...]:
    """Every product, by degree. Two indicators of one `category` never meet: that adds nothing new."""

    def may_follow(term: Term, column: int) -> bool:
        return not term or category[column] is None or category[column] != category[term[-1]]

    terms: list[Term] = [()]
    layer = terms
    for _ in range(degree):
        layer = [
            (*term, column)
            for term in layer
            for column in range(term[-1] if term else 0, len(category))
            if may_follow(term, column)
        ]
        terms = terms + layer
    return tuple(terms)


def term_name(term: Term, names: Sequence[str]) -> str:
    powers = [(names[column], len(list(repeats))) for column, repeats in groupby(term)]
    return "*".join(name if power == 1 else f"{name}^{power}" for name, power in powers) or "const"


def divisors(term: Term) -> set[Term]:
    """The terms with one factor fewer."""
    return {term[:place] + term[place + 1 :] for place in range(len(term))}


def closure(terms: Iterable[Term]) -> tuple[Term, ...]:
    """These terms and all that divide them, in the order of `all_terms`."""
    found: set[Term] = set()
    layer = set(terms)
    while layer:
        found |= layer
        layer = {divisor for term in layer for divisor in divisors(term)} - found
    return tuple(sorted(found, key=lambda term: (len(term), term)))


@lru_cache(maxsize=16)
def _layers(terms: tuple[Term, ...]) -> list[tuple[slice, Array, Array]]:
    """Each degree's terms as a term of the degree below times one column."""
    place, layers = {term: index for index, term in enumerate(terms)}, []
    for _, same_degree in groupby(terms[1:], len):
        own = list(same_degree)
        first, parents = place[own[0]], np.array([place[term[:-1]] for term in own])
        layers.append((slice(first, first + len(own)), parents, np.array([term[-1] for term in own])))
    return layers


@dataclass(frozen=True)
class Basis:
    """Products of u = x / 2**exponent - centre. `terms` holds every divisor of each of its terms."""

    terms: tuple[Term, ...]
    exponent: Array
    centre: Array

    @classmethod
    def around(cls, x: Array, terms: tuple[Term, ...]) -> "Basis":
        """Powers of two and a short centre bring the columns near -1..1 with little or no rounding."""
        middle = np.quantile(x[:: max(1, len(x) // 1000)], 0.5, axis=0, method="lower")
        half_range = np.maximum(x.max(axis=0) / 2 - middle / 2, middle / 2 - x.min(axis=0) / 2)
        constant = half_range <= 1e-14 * np.abs(middle)
        exponent = np.frexp(np.where(constant, middle, half_range))[1] + 1
        centre = np.ldexp(middle, -exponent)
        return cls(terms, exponent, np.where(constant, centre, np.round(centre * 2**20) / 2**20))

    @cached_property
    def place(self) -> dict[Term, int]:
        return {term: index for index, term in enumerate(self.terms)}

    def chunks(self, rows: int) -> Iterator[slice]:
        """Stretches of rows whose design fits the cache, so that memory does not grow with rows × terms."""
        size = max(_CHUNK_CELLS // len(self.terms), 4 * len(self.terms))
        return (slice(start, start + size) for start in range(0, rows, size))

    def design(self, x: Array, dtype: Any = np.float64) -> Array:
        """(rows, terms), column-major."""
        centred = np.ldexp(np.array(x.T, dtype, order="C"), -self.exponent[:, None]) - self.centre[:, None]
        columns = np.ones((len(self.terms), len(x)), dtype)
        for places, parents, factors in _layers(self.terms):
            np.multiply(columns[parents], centred[factors], out=columns[places])
        return columns.T

    @cached_property
    def expansion(self) -> Array:
        """Upper triangular: column j is the product of (u + centre) over term j, multiplied out."""
        expansion = np.zeros((len(self.terms),) * 2, order="F")
        expansion[0, 0] = 1
        for index, term in enumerate(self.terms[1:], 1):
            parent, column = expansion[:, self.place[term[:-1]]], term[-1]
            expansion[:, index] = self.centre[column] * parent
            for row in np.flatnonzero(parent).tolist():
                expansion[self.place[tuple(sorted((*self.terms[row], column)))], index] += parent[row]
        return expansion

    @cached_property
    def _spans(self) -> dict[tuple[int, ...], "Span"]:
        return {}

    def span(self, chosen: tuple[int, ...]) -> "Span":
        """Of the terms at these places. Folds mostly choose the same few sets, so the first are kept."""
        if span := self._spans.get(chosen):
            return span
        terms = tuple(self.terms[place] for place in chosen)
        basis = Basis(closure(terms), self.exponent, self.centre)
        places = np.array([self.place[term] for term in basis.terms])
        span = Span(terms, basis, places, *np.linalg.qr(self.expansion[np.ix_(places, np.array(chosen))]))
        if len(self._spans) < _SPANS_KEPT:
            self._spans[chosen] = span
        return span

    def unit_exponents(self, terms: Iterable[Term]) -> Array:
        """A term in the file's units is 2 to this power times its column of `expansion`."""
        exponent = self.exponent.tolist()
        return np.array([sum(exponent[column] for column in term) for term in terms])


class Span(NamedTuple):
    """Some terms, written as the design of `basis` @ axes @ mixing."""

    terms: tuple[Term, ...]
    basis: Basis  # Of their divisors.
    places: Array  # Of those divisors, in the whole basis.
    axes: Array
    mixing: Array
