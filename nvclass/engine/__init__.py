"""Folds, the one cross-validation, and its statistics."""
