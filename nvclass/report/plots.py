"""Laying out a document's plots with Matplotlib, so that no text overlaps."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FixedLocator, LogLocator, NullLocator
from matplotlib.transforms import Bbox

from nvclass.report.cells import shortened
from nvclass.report.document import Bars, Document, Grid, Line, Mark, Plot, Points, Spread, Table
from nvclass.report.marks import LONGEST_NAME, MOST_BOXES, MOST_NAMES, draw_mark, name_columns, name_rows
from nvclass.report.tables import table_columns

WIDTH = 6.5  # Inches, like the next two.
ROW_HEIGHT = 0.19
LEGEND_ROW_HEIGHT = 0.2
LEGEND_WIDTH = 90  # Characters.
MOST_ENTRIES = 24
MOST_POINT_NAMES = 40
POINT_RADIUS = 3
PROBABILITIES = (0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999)
STYLE: Any = {
    "text.parse_math": False,  # A label such as $x^$ is text.
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "nvclass",
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # Saves measuring every label to place a title that is not there.
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
}
_NO_DATES: dict[str, Any] = {
    "svg": {"Date": None, "Creator": None, "Type": None, "Format": None},
    "pdf": {"CreationDate": None},
}


def draw(plot: Plot, file_format: str) -> bytes:
    # A font may lack a label's letters, and a plot of degenerate data may have nothing to scale to.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        picture = io.BytesIO()
        dpi = 300 if file_format == "png" else 130
        laid_out(plot).savefig(picture, format=file_format, dpi=dpi, metadata=_NO_DATES.get(file_format))
    return picture.getvalue()


def laid_out(plot: Plot) -> Figure:
    marks = plot.marks()
    figure = Figure((WIDTH, plot.height), dpi=72)
    if spreads := [mark for mark in marks if isinstance(mark, Spread)]:
        _panels(figure, spreads)
    else:
        axes = figure.add_subplot()
        handles = [draw_mark(mark, axes) for mark in marks]
        figure.set_figheight(_height(plot, marks))
        across = [np.asarray(mark.x) for mark in marks if isinstance(mark, Line | Points)]
        if across and all(x.dtype.kind == "i" for x in across):
            axes.locator_params(axis="x", integer=True)
        _frame(plot, axes)
        _legend(figure, marks, handles)
    # Run once by hand: as the figure's own engine, it would have everything drawn twice.
    ConstrainedLayoutEngine().execute(figure)
    _name_points(figure.axes[0], [mark for mark in marks if isinstance(mark, Points)])
    return figure


def plot_files(document: Document, file_format: str) -> Iterator[tuple[str, bytes]]:
    seen: list[str] = []
    for block in (*document.conclusion, *(b for section in document.sections for b in section.blocks)):
        plot = _heat_map(block) if isinstance(block, Table) else block
        if isinstance(plot, Plot):
            seen.append(stem := re.sub(r"[^\w-]+", "_", plot.name[:80]))
            number = f"-{seen.count(stem)}" if seen.count(stem) > 1 else ""
            yield f"{stem}{number}.{file_format}", draw(plot, file_format)


def _heat_map(table: Table) -> Plot | None:
    if table.shade is None or not table.name:
        return None
    names, *columns = table_columns(table)
    cells = list(zip(*(column.cells for column in columns), strict=True))
    grid = Grid(
        table.shade[: len(cells), : len(columns)], names.cells, [c.name for c in columns], cells=cells
    )
    return Plot(table.name, table.caption, lambda: [grid], x_label=table.caption, height=3.2)


def _panels(figure: Figure, spreads: Sequence[Spread]) -> None:
    across = min(len(spreads), 2)
    down = math.ceil(len(spreads) / across)
    figure.set_figheight(down * (0.75 + 0.28 * min(len(spreads[0].names), MOST_BOXES)))
    grid = figure.add_gridspec(down, across, hspace=0.1, wspace=0.06)
    for place, spread in enumerate(spreads):
        draw_mark(spread, axes := figure.add_subplot(grid[place]))
        if place % across:
            axes.set_yticks([])


def _height(plot: Plot, marks: Sequence[Mark]) -> float:
    height, rows, columns = plot.height, len(plot.y_ticks), plot.x_ticks
    for mark in marks:
        if isinstance(mark, Bars):
            rows = len(mark.names)
            height = min(height, 0.9 + 1.5 * ROW_HEIGHT * rows)
        elif isinstance(mark, Grid):
            rows, columns = len(mark.row_names), mark.column_names
    slanted = 0.06 * min(max(map(len, columns), default=0), LONGEST_NAME)
    return max(height, 0.8 + ROW_HEIGHT * min(rows, MOST_NAMES) + slanted)


def _frame(plot: Plot, axes: Axes) -> None:
    # Ten characters take about an inch, and the axis is shorter than the figure.
    axes.set_xlabel(textwrap.fill(shortened(plot.x_label, 120), 60))
    axes.set_ylabel(textwrap.fill(shortened(plot.y_label, 80), int(11 * plot.height)))
    for axis, log, scale in (
        (axes.xaxis, plot.log_x, axes.set_xscale),
        (axes.yaxis, plot.log_y, axes.set_yscale),
    ):
        if log:
            scale("log")
            axis.set_major_formatter("{x:g}")  # The usual one writes mathtext, which is turned off.
            low, high = axis.get_view_interval()
            if high < 300 * low:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            if high < 4 * low:
                axis.set_minor_formatter("{x:.2g}")
            else:
                axis.set_minor_locator(NullLocator())
    if plot.logit_x:
        axes.update_datalim([(0.1, 0), (0.9, 0)], updatey=False)
        axes.set_xscale("logit")
        axes.xaxis.set(major_locator=FixedLocator(PROBABILITIES), minor_locator=NullLocator())
        axes.xaxis.set_major_formatter("{x:g}")
    if plot.x_ticks:
        name_columns(axes, plot.x_ticks)
    if plot.y_ticks:
        name_rows(axes, plot.y_ticks)
        axes.set_ylim(len(plot.y_ticks) - 0.5, -0.5)
    if not plot.axes:
        axes.set_axis_off()


def _legend(figure: Figure, marks: Sequence[Mark], handles: Sequence[Any]) -> None:
    """Above the axes, where long names cannot squeeze them. Marks with one label share an entry."""
    entries: dict[str, Any] = {}
    for mark, handle in zip(marks, handles, strict=True):
        if label := getattr(mark, "label", ""):
            entries[label] = (*entries.get(label, ()), handle)[:2]
    if not entries:
        return
    labels = [shortened(label, 60) for label in entries][:MOST_ENTRIES]
    down = math.ceil(len(labels) / max(1, LEGEND_WIDTH // (max(map(len, labels)) + 7)))
    across = math.ceil(len(labels) / down)
    title = f"The first {MOST_ENTRIES} of {len(entries):,}" if len(entries) > MOST_ENTRIES else None
    # Passing the labels keeps those that start with an underscore.
    figure.legend(
        [*entries.values()][:MOST_ENTRIES], labels, loc="outside upper center", ncols=across, title=title
    )
    figure.set_figheight(figure.get_figheight() + LEGEND_ROW_HEIGHT * (down - 1))


def _name_points(axes: Axes, marks: Sequence[Points]) -> None:
    """Each name takes the first place around its point that covers no point and no name, or is left out."""
    named = [point for mark in marks for point in zip(mark.x, mark.y, mark.names, strict=False) if point[2]]
    if not named:
        return
    axes.autoscale_view()
    points = axes.transData.transform(np.vstack([np.column_stack([mark.x, mark.y]) for mark in marks]))
    taken: list[Bbox] = []
    for x, y, name in named[:MOST_POINT_NAMES]:
        text = axes.annotate(shortened(name, 24), (x, y), (0, 0), textcoords="offset points", fontsize=7.5)
        spot, (width, height) = axes.transData.transform((x, y)), text.get_window_extent().padded(1).size
        beside = [(left, up) for up in (-height / 2, 3, -height - 3) for left in (7, -width - 6)]
        for offset in (*beside, (-width / 2, 6), (-width / 2, -height - 6)):
            box = Bbox([spot + offset, spot + offset + (width, height)])
            covers = box.count_overlaps(taken) or box.padded(POINT_RADIUS).count_contains(points)
            if axes.bbox.count_contains(box.corners()) == 4 and not covers:
                text.set(position=offset, va="bottom")
                taken.append(box)
                break
        else:
            text.remove()
