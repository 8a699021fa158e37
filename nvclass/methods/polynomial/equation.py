"""A fitted polynomial: all that a prediction and its interval need."""

from dataclasses import dataclass

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods.polynomial.terms import Basis


@dataclass(frozen=True)
class Polynomial:
    basis: Basis
    weights: Array  # Of the centred products.
    whitener: Array  # design @ whitener has orthonormal columns on the training rows.
    sigma: float
    freedom: int

    def evaluate(self, x: Array) -> tuple[Array, Array]:
        """Each row's prediction and leverage."""
        predicted, leverage = np.empty(len(x)), np.empty(len(x))
        with np.errstate(over="ignore", invalid="ignore"):  # Absurd rows are flagged by the caller.
            for rows in self.basis.chunks(len(x)):
                design = self.basis.design(x[rows])
                whitened = design @ self.whitener
                predicted[rows] = design @ self.weights
                leverage[rows] = np.einsum("ij,ij->i", whitened, whitened)
        return predicted, leverage

    def arrays(self) -> Arrays:
        degree = len(self.basis.terms[-1])
        terms = np.array([term + (-1,) * (degree - len(term)) for term in self.basis.terms], int)
        return {
            "terms": terms,
            "exponent": self.basis.exponent,
            "centre": self.basis.centre,
            "weights": self.weights,
            "whitener": self.whitener,
            "sigma": np.array(self.sigma),
            "freedom": np.array(self.freedom),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Polynomial":
        terms = tuple(tuple(column for column in row if column >= 0) for row in arrays["terms"].tolist())
        basis = Basis(terms, arrays["exponent"], arrays["centre"])
        sigma, freedom = float(arrays["sigma"]), int(arrays["freedom"])
        return cls(basis, arrays["weights"], arrays["whitener"], sigma, freedom)
