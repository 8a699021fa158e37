"""Which column of a table is most likely its label, for a first settings file."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from nvclass.io import column_names
from nvclass.io.cells import DATE, encode, has_fractions
from nvclass.io.columns import Table
from nvclass.io.identifiers import counters
from nvclass.io.roles import is_identifier_name

MOST_CLASSES = 50
FEW_CODES = 12  # More whole numbers than this are classes only if they start at 0 or 1 and are even.
_CERTAIN = re.compile("class|label|target|response")
_CLASS = re.compile(
    "(true |actual )?(class(es|ification)?|labels?)|class (label|name)|(event|source|ev|e) ?type"
    "|diagnos[ie]s?|species|variety|cultivar|klasse|classe|clase|klasa|класс|especie|espece|diagnostico|диагноз|类别"
)
_OUTCOME = re.compile("outcome|survived|result|churn|type|typ|tipo|тип|category|y")
_KIND = re.compile("group|kind|origin|status|condition|grade|quality|gruppe|grupo|groupe|группа|art|sorte")
_COVARIATE = re.compile("sex|gender|batch|run|plate|operator|year|month|day|hour|season|split|set")


@dataclass(frozen=True)
class Candidate:
    column: int
    values: int
    is_class: bool  # Otherwise a response.
    is_text: bool


def describe_label(table: Table, column: int) -> Candidate:
    """Whether a column holds classes or a response."""
    numbers = table.values(column)
    if np.count_nonzero(np.isinf(numbers)) > np.count_nonzero(np.isfinite(numbers)) or (
        column in table.categorical
    ):
        return Candidate(column, len(encode(table.cells(column)).names), True, True)
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    few = 0 < len(values) <= min(MOST_CLASSES, max(2, counts.sum() / 2))
    if few and len(values) > 2:
        named_so = _CLASS.fullmatch(column_names.words(table.names[column]))
        numbered = len(values) == 3 or values[-1] - values[0] < 2 * len(values)
        even = len(values) <= FEW_CODES or (values[0] in (0, 1) and counts.min() >= counts.mean() / 2)
        few = bool(named_so or (numbered and even and not has_fractions(values)))
    return Candidate(column, len(values), few, False)


def label_candidates(table: Table, taken: Collection[int]) -> list[Candidate]:
    """The likeliest first."""
    free = [j for j in range(len(table.names)) if j not in taken]
    found = [describe_label(table, j) for j in free if j == table.label or _may_be_label(table, j)]
    most = min(MOST_CLASSES, max(2, table.rows / 2))
    found = [
        one
        for one in found
        if one.values > 1 and (one.values <= most or not one.is_class or is_certain(table, one.column))
    ]
    words = {one.column: column_names.words(table.names[one.column]) for one in found}
    classes = [one for one in found if one.is_class and not _COVARIATE.fullmatch(words[one.column])]

    def signs(one: Candidate) -> tuple[bool, ...]:
        name, last = words[one.column], one is found[-1]
        return (
            one.column == table.label,
            bool(_CERTAIN.fullmatch(name)) and (one.is_class or name != "class"),
            one.is_class and bool(_CLASS.fullmatch(name)),
            (one.is_class or last) and bool(_OUTCOME.fullmatch(name)),
            one in classes and last,
            one.is_class and bool(_KIND.fullmatch(name)),
            classes == [one] and (one.is_text or one is found[0]),
            last and not one.is_class,
            one in classes,
            one.is_class,
        )

    ranked = sorted(found, key=lambda one: (signs(one), one.column), reverse=True)
    return ranked[:1] + [one for one in ranked[1:] if any(signs(one))]


def is_certain(table: Table, column: int) -> bool:
    return column == table.label or bool(_CERTAIN.fullmatch(column_names.words(table.names[column])))


def _may_be_label(table: Table, column: int) -> bool:
    name, values = table.names[column], table.values(column)
    aside = column_names.meaning(name) in ("bookkeeping", "remarks", "date")
    if is_identifier_name(table, column) or column in table.dates or aside:
        return False
    if np.isinf(values[0]) and DATE.fullmatch(table.cells(column)[0].strip()):
        return False
    if 2 * np.count_nonzero(np.isnan(values)) > len(values):
        return is_certain(table, column)
    return column > 1 or bool(np.isinf(values).any()) or not counters(values[:, None], None)
