"""A fitted ensemble's answers for new rows."""

import numpy as np

from nvclass.data import Array, Arrays, part_of, prefixed
from nvclass.methods.auto.inputs import Inputs
from nvclass.methods.auto.members import MEMBERS
from nvclass.methods.contract import Estimates, Scores

ROWS_AT_ONCE = 512
LARGEST_LOGARITHM = 700
FORMAT_1_MEMBERS = {
    "linear": "linear",
    "quadratic": "quadratic",
    "additive": "additive",
    "round": "gaussian",
    "scaled": "scaled",
    "upright": "trees",
    "oblique": "oblique",
}


def score(arrays: Arrays, x: Array) -> Scores:
    logits = np.full((len(x), int(arrays["count"])), -np.inf)
    logits[:, arrays["classes"]] = _sum(
        _from_format_1(arrays, x.shape[1]) if "sharpness" in arrays else arrays, x
    )
    return Scores.from_logits(logits)


def predict(arrays: Arrays, x: Array) -> Estimates:
    value = arrays["response_mean"] + arrays["response_unit"] * _sum(arrays, x)[:, 0]
    if "smearing" not in arrays:
        return Estimates(value)
    value = np.exp((value + arrays["smearing"]).clip(-LARGEST_LOGARITHM, LARGEST_LOGARITHM))
    return Estimates(value, {"spread": value})


def _sum(arrays: Arrays, x: Array) -> Array:
    models = [(member, model) for member in MEMBERS if (model := part_of(arrays, f"{member.name}."))]
    total = np.tile(arrays["offsets"], (len(x), 1))
    for start in range(0, len(x), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        inputs = Inputs.of(arrays, x[rows])
        for member, model in models:
            total[rows] += np.einsum("s,s...->...", model["multiples"], member.evidence(model, inputs))
    return total


def _from_format_1(old: Arrays, width: int) -> Arrays:
    """There, a member had one setting and all the columns, and gaps were filled beforehand."""
    arrays = {name: array for name, array in old.items() if "." not in name}
    arrays |= {"fill": np.zeros(width), "gappy": np.zeros(0, int)}
    for (before, name), sharpness in zip(FORMAT_1_MEMBERS.items(), old["sharpness"], strict=True):
        if model := part_of(old, f"{before}."):
            model |= {key: model[key][None] for key in ("weights", "whiteners") if key in model}
            added = {
                "multiples": sharpness[None],
                "columns": np.arange(len(old["columns"])),
                "narrowness": np.ones(1),
            }
            arrays |= prefixed(f"{name}.", model | added)
    return arrays
