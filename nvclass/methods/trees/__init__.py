"""Forests of decision trees, for classes or a response. Only growing them needs numba."""

from nvclass.methods.trees.growing import Forest, bootstrap, grow
from nvclass.methods.trees.predict import mean_leaves, out_of_bag
from nvclass.methods.trees.scale import rescaled, robust_scale

__all__ = ["Forest", "bootstrap", "grow", "mean_leaves", "out_of_bag", "rescaled", "robust_scale"]
