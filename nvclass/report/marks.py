"""Drawing each kind of mark on Matplotlib's axes."""

import math
import textwrap
from collections.abc import Sequence
from functools import singledispatch
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from nvclass.report.cells import NAME, shortened
from nvclass.report.document import Band, Bars, Contour, Grid, Label, Line, Points, Ribbon, Spread

# Okabe and Ito's colours. Each series also has its own marker and dash, for print and colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^DvP*X<>"
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
GREY = "#666666"
MANY_POINTS = 150  # More are drawn smaller.
RASTER_ABOVE = 500  # More points or cells are drawn as pixels, to keep the file small.
MOST_NAMES = 45  # Down the side; of more, only some are written.
MOST_BOXES = 12
LONGEST_NAME = 32


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(*_ticks(names, MOST_NAMES))


def name_columns(axes: Axes, names: Sequence[str]) -> None:
    places, shown = _ticks(names, MOST_NAMES // 2)
    style: Any = {}
    if len(shown) * (2 + max(map(len, shown))) > 56:
        style = (
            {"rotation": 90}
            if len(shown) > 12
            else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        )
    axes.set_xticks(places, shown, **style, fontsize=9 if len(shown) <= 12 else 7.5)


def _ticks(names: Sequence[str], most: int) -> tuple[range, list[str]]:
    places = range(0, len(names), max(1, math.ceil(len(names) / most)))
    return places, [shortened(names[place], LONGEST_NAME) for place in places]


def _colour(series: int | None) -> str:
    return GREY if series is None else COLOURS[series % len(COLOURS)]


@singledispatch
def draw_mark(mark: object, axes: Axes) -> Any:
    """Draw a mark, and return what stands for it in the legend."""
    raise TypeError(mark)


@draw_mark.register
def _line(mark: Line, axes: Axes) -> Any:
    series = mark.series or 0
    dash = "--" if mark.dashed else DASHES[series % len(DASHES)]
    marker = MARKERS[series % len(MARKERS)] if mark.markers else None
    width = 0.8 if mark.series is None or len(mark.x) > 500 else 1.4
    return axes.plot(mark.x, mark.y, color=_colour(mark.series), ls=dash, lw=width, marker=marker, ms=4)[0]


@draw_mark.register
def _points(mark: Points, axes: Axes) -> Any:
    dense, size = len(mark.x) > MANY_POINTS, float(np.interp(len(mark.x), [50, 3 * MANY_POINTS], [5, 3]))
    style: dict[str, Any] = {"color": _colour(mark.series), "ms": size, "alpha": 0.7, "mew": 0}
    style["marker"] = MARKERS[(mark.series or 0) % len(MARKERS)]
    if mark.ring:
        style = {"marker": "o", "mfc": "none", "mec": "black"}
        style |= {"ms": 5, "mew": 0.3} if dense else {"ms": 10, "mew": 0.9}
    elif mark.series is None:
        style = {"marker": "x", "color": "black", "ms": size + 2}
    return axes.plot(mark.x, mark.y, ls="", rasterized=len(mark.x) > RASTER_ABOVE, **style)[0]


@draw_mark.register
def _band(mark: Band, axes: Axes) -> Any:
    hatch = ("//", "\\\\", "..")[mark.series % 3] if mark.series is not None else None
    return axes.axvspan(mark.start, mark.end, color=_colour(mark.series), alpha=0.15, lw=0, hatch=hatch)


@draw_mark.register
def _ribbon(mark: Ribbon, axes: Axes) -> Any:
    return axes.fill_between(mark.x, mark.low, mark.high, color=_colour(mark.series), alpha=0.18, lw=0)


@draw_mark.register
def _spread(mark: Spread, axes: Axes) -> None:
    """A box spans the middle half of a class, and its whiskers the middle 95%."""
    names = mark.names[:MOST_BOXES]
    for code in range(len(names)):
        values, colour = mark.values[(mark.codes == code) & np.isfinite(mark.values)], _colour(code)
        if not len(values):
            continue
        if len(values) <= MANY_POINTS:
            jitter = np.random.default_rng(code).uniform(-0.22, 0.22, len(values))
            axes.plot(values, code + jitter, ".", color=colour, ms=3.5, mew=0, alpha=0.55)
        low, left, median, right, high = np.quantile(values, [0.025, 0.25, 0.5, 0.75, 0.975])
        x = [low, left, left, median, median, median, right, right, high, right, right, left, left]
        y = 0.3 * np.array([0, 0, 1, 1, -1, 1, 1, 0, 0, 0, -1, -1, 0])
        axes.plot(x, code + y, color=colour, lw=1.1)
    name_rows(axes, names)
    if len(names) < len(mark.names):
        axes.set_title(f"The first {len(names)} of {len(mark.names):,}", size=8)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=4)
    axes.set_xlabel(shortened(mark.feature, LONGEST_NAME))


@draw_mark.register
def _bars(mark: Bars, axes: Axes) -> None:
    colours = [COLOURS[int(value < 0)] for value in mark.values]
    axes.barh(range(len(mark.names)), mark.values, color=colours)
    name_rows(axes, mark.names)
    axes.axvline(0, color=GREY, lw=0.8)
    axes.invert_yaxis()


@draw_mark.register
def _grid(mark: Grid, axes: Axes) -> None:
    values = np.nan_to_num(mark.values)
    most, signed = np.abs(values).max() or 1, values.min() < 0
    colours = [COLOURS[1], "white", COLOURS[0]] if signed else ["white", COLOURS[0]]
    mesh = axes.pcolormesh(
        *(np.arange(size + 1) - 0.5 for size in values.shape[::-1]),
        values,
        cmap=LinearSegmentedColormap.from_list("shades", colours, N=255),
        vmin=-most if signed else 0,
        vmax=most,
        rasterized=values.size > RASTER_ABOVE,
    )
    axes.invert_yaxis()
    name_columns(axes, mark.column_names)
    name_rows(axes, mark.row_names)
    if mark.scale:
        axes.figure.colorbar(mesh, ax=axes, label=shortened(mark.scale, NAME), use_gridspec=False)
    if values.shape[1] <= 10 and len(values) <= MOST_NAMES:
        for (row, column), value in np.ndenumerate(values):
            text = mark.cells[row][column] if mark.cells else f"{mark.values[row, column] + 0:g}"
            colour = "white" if abs(value) > 0.7 * most else "black"
            axes.text(column, row, text, ha="center", va="center", color=colour, size=8, in_layout=False)


@draw_mark.register
def _contour(mark: Contour, axes: Axes) -> None:
    dash, colour = ("dashed", GREY) if mark.dashed else ("solid", "black")
    axes.contour(mark.x, mark.y, mark.z, mark.levels, colors=colour, linestyles=dash, linewidths=1)


@draw_mark.register
def _label(mark: Label, axes: Axes) -> None:
    text = "\n".join(textwrap.fill(shortened(line, 90), 45) for line in mark.text.split("\n")[:6])
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": GREY}
    axes.text(mark.x, mark.y, text, ha="center", va="center", fontsize=8, bbox=box, in_layout=False)
    axes.update_datalim([(mark.x, mark.y)])
    axes.set_xmargin(0.5)
    axes.set_ymargin(0.45 / max(axes.dataLim.height, 1))  # Labels stand a unit apart.
