"""The neutral document. All strings are plain text; renderers escape them.

Its classes are neither frozen nor compared, which makes them three times as quick to define at start-up.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from nvclass.data import Array

Cell = str | int | float | None
Numbers = Array | Sequence[float]


@dataclass(eq=False, repr=False)
class Table:
    """Floats show six significant digits and None an empty cell.

    Renderers cut rows after `limit`, and split a wide table into parts that each repeat the first column.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    limit: int = 200
    shade: Array | None = None  # From -1 (orange) to 1 (blue), for each cell after the first column.
    name: str = ""  # With it, a shaded table is also saved as a heat map where plots are saved.
    shade_key: str = ""  # What the colours mean. It follows the caption where there are colours.


@dataclass(eq=False, repr=False)
class Facts:
    """Aligned name and value pairs."""

    pairs: Sequence[tuple[str, Cell]]


@dataclass(eq=False, repr=False)
class Verbatim:
    """Lines whose spacing matters: an equation or a tree."""

    text: str


@dataclass(eq=False, repr=False)
class Line:
    """`series` picks the colour and the dash or marker; None is a grey guide."""

    x: Numbers
    y: Numbers
    label: str = ""
    series: int | None = 0
    dashed: bool = False
    markers: bool = False


@dataclass(eq=False, repr=False)
class Points:
    x: Numbers
    y: Numbers
    label: str = ""
    series: int | None = 0
    names: Sequence[str] = ()  # Written beside the points, the first ones first, where there is room.
    ring: bool = False  # Circle points that are already drawn.


@dataclass(eq=False, repr=False)
class Band:
    """A shaded stretch of the x axis."""

    start: float
    end: float
    label: str = ""
    series: int | None = 0


@dataclass(eq=False, repr=False)
class Ribbon:
    """A shaded band around a curve. It shares a legend entry with a line of the same label."""

    x: Numbers
    low: Numbers
    high: Numbers
    label: str = ""
    series: int | None = 0


@dataclass(eq=False, repr=False)
class Spread:
    """A box a class for one feature, over the rows themselves if they are few. Each gets its own panel."""

    feature: str
    values: Array  # NaN is left out.
    codes: Array  # Each value's place in `names`.
    names: Sequence[str]


@dataclass(eq=False, repr=False)
class Bars:
    """Horizontal bars, the first on top."""

    names: Sequence[str]
    values: Numbers


@dataclass(eq=False, repr=False)
class Grid:
    """A heat map, with its numbers written in if they fit. It is orange below zero and blue above."""

    values: Array
    row_names: Sequence[str]
    column_names: Sequence[str]
    scale: str = ""  # What the colours measure. With it, there is a colour bar.
    cells: Sequence[Sequence[str]] = ()  # Text to write in place of the values.


@dataclass(eq=False, repr=False)
class Contour:
    """Level lines of z, shaped (len(y), len(x))."""

    x: Numbers
    y: Numbers
    z: Array
    levels: Sequence[float]
    dashed: bool = False


@dataclass(eq=False, repr=False)
class Label:
    """Boxed text, such as a node of a tree."""

    x: float
    y: float
    text: str


Mark = Line | Points | Band | Ribbon | Spread | Bars | Grid | Contour | Label


@dataclass(eq=False, repr=False)
class Plot:
    """A picture, shown in HTML only. `marks` is called just when it is drawn, so text runs pay nothing."""

    name: str  # File name stem when plots are saved, such as "roc".
    caption: str
    marks: Callable[[], Sequence[Mark]]
    x_label: str = ""
    y_label: str = ""
    log_x: bool = False
    log_y: bool = False
    logit_x: bool = False  # For probabilities, which crowd near 0 and 1. They must lie between the two.
    x_ticks: Sequence[str] = ()  # Names for x = 0, 1, 2, ...
    y_ticks: Sequence[str] = ()  # The first on top.
    axes: bool = True
    height: float = 4.0  # Inches, at a width of 6.5. It grows if the names down the side need it.
    as_text: Table | Verbatim | None = None  # Takes the picture's place in a text report.


Block = str | Table | Facts | Verbatim | Plot


@dataclass(eq=False, repr=False)
class Section:
    """A `str` block is a paragraph."""

    title: str
    blocks: Sequence[Block]


@dataclass(eq=False, repr=False)
class Document:
    """A plot in `conclusion` is the picture of the first screen."""

    title: str
    conclusion: Sequence[Block]
    notes: Sequence[str]
    sections: Sequence[Section]
