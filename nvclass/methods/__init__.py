"""The methods: a module each, imported when first used. Each defines `METHOD`, as `contract` describes."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nvclass.methods.contract import Method

METHODS = (
    "network",
    "lda",
    "qda",
    "logistic",
    "margin",
    "forest",
    "mixture",
    "hierarchy",
    "pls",
    "auto",
    "kernel",
    "polynomial",
)


@cache
def load_method(name: str) -> "Method":
    return import_module(f"nvclass.methods.{name}").METHOD


def methods_for(classes: bool) -> list[str]:
    """Those that can classify, or else those that can predict a response."""
    return [name for name in METHODS if (load_method(name).score if classes else load_method(name).predict)]
