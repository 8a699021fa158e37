"""Classify small tables of measurements, with an error rate you can defend."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nvclass.errors import InputError, NvclassError, RunError
from nvclass.version import __version__

if TYPE_CHECKING:
    from nvclass.api import Model, Result, load_model, run

__all__ = ["InputError", "Model", "NvclassError", "Result", "RunError", "__version__", "load_model", "run"]


def __getattr__(name: str) -> Any:
    """The API loads NumPy, so it waits until it is used."""
    if name in __all__:
        return getattr(import_module("nvclass.api"), name)
    raise AttributeError(f"module 'nvclass' has no attribute {name!r}")
