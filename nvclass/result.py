"""What `nvclass.run` returns."""

from functools import cached_property
from typing import Any

import numpy as np

from nvclass.data import Array, Coded, Column
from nvclass.jobs.runner import Finished
from nvclass.report.text import render_summary, render_text

SUMMARY_ROWS = 5
SUMMARY_LINES = 20


class Result(dict[str, Any]):
    """The mapping that `nvclass run --json` shows. It prints briefly, and a notebook shows its report."""

    def __init__(self, finished: Finished) -> None:
        super().__init__(finished.json)
        self._finished = finished

    @cached_property
    def predictions(self) -> Any:
        """The lines of ResultFile as a pandas data frame."""
        import pandas as pd

        return pd.DataFrame(
            {name: as_array(column) for name, column in (self._finished.outcome.columns or {}).items()}
        )

    @property
    def report(self) -> str:
        """The whole report as text."""
        return render_text(self._finished.document)

    def __repr__(self) -> str:
        lines = [line for line in render_summary(self._finished.summary, SUMMARY_ROWS).splitlines() if line]
        more = ["..."] if len(lines) > SUMMARY_LINES else []
        return "\n".join([*lines[:SUMMARY_LINES], *more, "See .keys(), .predictions and .report."])

    def _repr_html_(self) -> str:
        from nvclass.report.html import render_html

        return render_html(self._finished.document, fragment=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or a result sent from another process, is the plain mapping."""
        return dict, (dict(self),)


def as_array(column: Column) -> Array:
    return (
        np.array([*column.names, None], object)[column.codes]
        if isinstance(column, Coded)
        else np.asarray(column)
    )
