"""One supervised engine for classes and for numbers: folds, fits, the model, and plain results."""
