"""What the columns of a table of waveform features mean to the other jobs."""

import re
from collections.abc import Sequence
from typing import Any

from nvclass.data import Conventions, Dataset

_BOOKKEEPING = re.compile(r"(?i)station|distance_km|snr.*")


def _left_out(names: Sequence[str]) -> dict[str, str]:
    return {name: "bookkeeping" for name in names if _BOOKKEEPING.fullmatch(name)}


CONVENTIONS = Conventions(_left_out)


def provenance(data: Dataset) -> dict[str, Any]:
    """What a model trained on this table must remember of how it was measured, for its header."""
    return {}


def measurement_summary(data: Dataset) -> str:
    """How the features were measured, for the methods paragraph; empty for any other table."""
    return ""
