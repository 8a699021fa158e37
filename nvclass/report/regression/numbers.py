"""Figures in the units of a response, whatever their size."""

import math

import numpy as np

from nvclass.data import Array
from nvclass.report.document import Cell, Line


def figure(value: float) -> str:
    """Three significant digits, without an exponent where that is readable."""
    if not math.isfinite(value):
        return "undefined"
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e9 else f"{value:#.3g}" if value else "0"


def between(interval: tuple[float, float]) -> str:
    return f"95% interval {figure(interval[0])} to {figure(interval[1])}"


def cell(value: float, digits: int = 6) -> Cell:
    return float(f"{value:.{digits}g}") if math.isfinite(value) else None


def p_cell(p: float, digits: int = 3) -> Cell:
    return "< 1e-300" if p < 1e-300 else cell(p, digits)


def p_text(p: float) -> str:
    return "p < 1e-300" if p < 1e-300 else f"p = {p:.3g}"


def diagonal(values: Array, label: str = "") -> Line:
    ends = [float(np.nanmin(values)), float(np.nanmax(values))]
    return Line(ends, ends, label, series=None)
