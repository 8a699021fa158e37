"""The renderers, on documents made here: widths, cuts, shading and text that must not overlap."""

import re
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from matplotlib.text import Text

from nvclass.report.document import (
    Bars,
    Document,
    Facts,
    Grid,
    Line,
    Plot,
    Points,
    Ribbon,
    Section,
    Spread,
    Table,
    Verbatim,
)
from nvclass.report.html import render_html
from nvclass.report.plots import STYLE, laid_out, plot_files
from nvclass.report.text import render_text

RANDOM = np.random.default_rng(0).normal(size=(40, 30))
NAMES = [f"a rather long name, number {number}" for number in range(40)]


def holding(*blocks):
    return Document("Title", ["The verdict."], ["A note."], [Section("Section", blocks)])


def test_a_wide_table_keeps_every_cell_and_every_word_within_the_width():
    rows = [[f"row{i}", "several words that wrap " * 4, *range(1000 * i, 1000 * i + 30)] for i in (1, 2)]
    table = Table(["", "Why", *(f"heading number{j}" for j in range(30))], rows)
    text = render_text(holding(table, Facts([("a name " * 9, "f" * 64)]), Verbatim("a + " * 50)), 80)
    assert max(map(len, text.split("\n"))) <= 80
    words = text.split()
    assert all(words.count(str(cell)) == 1 for row in rows for cell in row[2:])
    assert [words.count(word) for word in ("several", "wrap", "heading", "f" * 64)] == [8, 8, 30, 1]
    assert words.count("row1") == words.count("row2") > 1


def test_the_conclusion_can_come_last():
    text = render_text(holding("Details."), conclusion_last=True)
    assert text.endswith("Details.\n\nNote: A note.\n\nThe verdict.\n")


@pytest.mark.parametrize("render", [render_text, render_html])
def test_users_text_is_cut_short_and_its_escape_codes_stay_text(render):
    label = "\x1b[2J\u202e" + "long " * 200_000 + "end"
    plot = Plot("a", label, lambda: [Points([0], [0], label, names=[label])], label, label, y_ticks=[label])
    blocks = [label, Table([label], [[label]] * 200, label), Facts([(label, label)]), Verbatim(label), plot]
    shown = render(Document(label, [label], [label], [Section(label, blocks)]))
    assert len(shown) < 100_000
    assert "\\x1b[2J\\u202elong" in shown and "long end" in shown
    assert not re.search("[\x1b\u202e]", shown)


def test_a_shaded_table_appears_once_and_is_saved_with_the_plots():
    table = Table(["", "a", "b"], [["a", 17, 0], ["b", -5, 9]], shade=np.array([[1, 0], [-0.5, 1]]), name="m")
    page = render_html(holding(table))
    assert re.findall(r"rgba\((\d+),.*?>(.*?)<", page) == [("0", "17"), ("213", "-5"), ("0", "9")]
    assert "<img" not in page
    assert b">17<" in dict(plot_files(holding(table), "svg"))["m.svg"]


def test_a_picture_and_its_table_each_appear_in_one_form():
    document = holding(Plot("a", "", lambda: [Bars(["b"], [7])], as_text=Table(["Heading"], [[7]])))
    assert "Heading" in render_text(document)
    assert "<img" in (page := render_html(document)) and "Heading" not in page


def test_a_fragment_styles_only_itself():
    fragment = render_html(holding("Details."), fragment=True)
    selectors = re.findall(r"([^{}]+)\{", fragment.split("<style>")[1].split("</style>")[0])
    assert all(part.strip().startswith((".nvclass", "@media")) for s in selectors for part in s.split(","))
    assert "Details." in fragment and not re.search("<(html|body|meta|a )", fragment)


@pytest.mark.parametrize(
    "marks",
    [
        [Points(RANDOM[:, 0], RANDOM[:, 1], names=NAMES)],
        [Bars(NAMES, RANDOM[:, 0])],
        [Grid(RANDOM.round(1), NAMES, NAMES[:30], "A scale")],
        [m for i in range(9) for m in (Line([0, 1], [0, i], NAMES[i], i), Ribbon([0, 1], [0, 0], [1, i]))],
        [Spread(NAMES[j], RANDOM[:, j], np.arange(40) % 5, NAMES[:5]) for j in range(3)],
    ],
    ids=lambda marks: type(marks[0]).__name__,
)
def test_labels_stay_in_the_picture_and_apart(marks):
    with matplotlib.rc_context(STYLE):
        figure = laid_out(Plot("a", "", lambda: marks, "Across", "Up", height=3))
        figure.draw_without_rendering()
        off_axis = set()
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            low, high = sorted(axis.get_view_interval())
            beyond = [tick for tick in axis.majorTicks if not low <= tick.get_loc() <= high]
            off_axis |= {label for tick in beyond for label in (tick.label1, tick.label2)}
        texts = [t for t in figure.findobj(Text) if t.get_visible() and t.get_text() and t not in off_axis]
        boxes = [(text.get_text(), text.get_window_extent()) for text in texts]
    assert sum(name.startswith("a rather") for name, _ in boxes) >= 8
    assert not [name for name, box in boxes if figure.bbox.count_contains(box.corners()) < 4]
    assert not [(a, b) for (a, first), (b, second) in combinations(boxes, 2) if first.fully_overlaps(second)]
