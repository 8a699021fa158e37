"""What the report says of a screening. A wide table is summarised by its leading features."""

import numpy as np

from nvclass.data import Dataset
from nvclass.prepare.screening import LEVEL, Screening
from nvclass.prepare.selection import MODERATE, SPECIFIC
from nvclass.report.document import Block, Cell, Line, Mark, Plot, Section, Spread, Table
from nvclass.wording import counted, listed

STARS = ("  ", "* ", "**")
WIDE = 60  # Features. Of more, only the leading ones are listed.
LEADING = 20
MOST_CURVES = 7
MOST_CLASSES = 8


def _distinct_classes(data: Dataset) -> dict[int, str]:
    """Of two classes, one has the other's correlations with the sign changed."""
    classes = dict(enumerate(data.layout.classes))
    return {1: classes[1]} if len(classes) == 2 else classes


def conclusion(data: Dataset, found: Screening) -> list[Block]:
    strength, classes, rows = found.strength, _distinct_classes(data), []
    for label, name in classes.items():
        order = np.argsort(-np.abs(found.r[:, label]), kind="stable")
        names = ([found.names[j] for j in order[strength[order, label] == grade]] for grade in (2, 1))
        if strength[:, label].any():
            rows.append(
                (name if len(classes) > 1 else "both", *(listed(some, 3) or "none" for some in names))
            )
    header = ["Class", f"Specific, |r| >= {SPECIFIC}", f"Moderate, |r| >= {MODERATE}"]
    best = found.ranking[0]
    label = max(classes, key=lambda label: abs(found.r[best, label]))
    count = int((np.abs(found.r).max(axis=1) >= SPECIFIC).sum())
    specific = f"{count:,} are" if count > 1 else "1 is" if count else "none is"
    caution = "This uses all rows. To choose features and get an honest error, cross-validate with Select."
    if found.chance > MODERATE:
        caution += f" In a table of this shape, chance alone can give |r| = {found.chance:.2f}."
    return [
        f"Of {counted(len(found.names), 'feature')}, {specific} specific to a class. The strongest is "
        f"{found.names[best]} (r = {found.r[best, label]:.2f} with {classes[label]}).",
        *([Table(header, rows, limit=MOST_CLASSES)] if rows else []),
        caution,
        *(_curves(data, found) if len(found.names) > WIDE else _spreads(data, found)),
    ]


def sections(data: Dataset, found: Screening) -> list[Section]:
    classes, strength = _distinct_classes(data), found.strength
    shown = found.ranking[:LEADING] if len(found.names) > WIDE else found.ranking
    rest: list[Block] = []
    if len(shown) < len(found.names):
        rest = [
            f"These are the {len(shown)} leading features of {len(found.names):,}. ResultFile has them all."
        ]
    correlations = [
        [found.names[j], *(f"{found.r[j, label]:.3f}{STARS[strength[j, label]]}" for label in classes)]
        for j in shown
    ]
    caption = "Pearson's r with membership of each class: ** specific, * moderate."
    table = Table(
        ["Feature", *classes.values()],
        correlations,
        caption,
        shade=found.r[shown][:, [*classes]],
        name="correlations",
    )
    moments = [
        [found.names[j], name, *_moments(found, j, label)]
        for j in shown
        for label, name in enumerate([*data.layout.classes, "(all)"])
    ]
    p = found.figures["p"][:, :-1]
    test = (
        "KS is the Kolmogorov-Smirnov distance from a normal distribution, with Lilliefors' p. Within the "
        f"classes, normality is rejected at {LEVEL:.0%} in {(p < LEVEL).sum():,} of "
        f"{counted(int(np.isfinite(p).sum()), 'test')}."
    )
    header = ["Feature", "Class", "Rows", "Mean", "Deviation", "KS", "p", "Normal"]
    spreads = _spreads(data, found) if rest else []
    return [
        Section("Correlation with each class", [*rest, table, *spreads]),
        Section("Means, deviations and normality", [test, Table(header, moments, limit=400)]),
    ]


def _moments(found: Screening, feature: int, label: int) -> list[Cell]:
    count, mean, deviation, ks, p = (values[feature, label].item() for values in found.figures.values())
    test = [] if np.isnan(p) else [f"{ks:.3g}", f"{p:.3g}", "rejected" if p < LEVEL else "not rejected"]
    return [count, mean, deviation, *test]


def _spreads(data: Dataset, found: Screening) -> list[Plot]:
    assert data.labels
    codes, classes = data.labels.codes, data.labels.names
    leading = [j for j in found.ranking if found.level[j] < 0][: 4 if len(classes) <= 5 else 2]
    spreads = [Spread(found.names[j], data.x[:, found.source[j]], codes, classes) for j in leading]
    caption = (
        "The leading features. Each box holds the middle half of a class, and its whiskers the middle 95%."
    )
    return [Plot("spread", caption, lambda: spreads)] if spreads else []


def _curves(data: Dataset, found: Screening) -> list[Plot]:
    classes, places = _distinct_classes(data), np.arange(1, len(found.names) + 1)
    labels = [*classes][:MOST_CURVES]

    def marks() -> list[Mark]:
        guides = [Line(places[[0, -1]], [r, r], "Chance", None, True) for r in (found.chance, -found.chance)]
        return [*(Line(places, found.r[:, label], classes[label], label) for label in labels), *guides]

    caption = "Correlation with each class, along the table. Unrelated features stay within the dashed lines."
    return [Plot("correlation_curves", caption, marks, "Feature, in the table's order", "r", height=3.2)]
