"""A fitted ensemble's answers for new rows."""

import numpy as np

from nvclass.data import Array, Arrays, part_of, prefixed
from nvclass.methods.auto.inputs import Inputs
from nvclass.methods.auto.members import MEMBERS
from nvclass.methods.contract import Estimates, Scores

ROWS_AT_ONCE = 512
LEAST_LOGARITHM = -700  # Its exponential is above 0.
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
    value = in_response_units(arrays, _sum(arrays, x)[:, 0])
    return Estimates(value, {"spread": value} if "smearing" in arrays else {})


def in_response_units(arrays: Arrays, scores: Array) -> Array:
    value = arrays["response_mean"] + arrays["response_unit"] * scores
    if "smearing" not in arrays:
        return value
    # Past the largest training response the exponential goes on as a line, so one wild row stays bounded.
    highest = arrays["highest"]
    return arrays["smearing"] * np.exp(value.clip(LEAST_LOGARITHM, highest)) * (1 + (value - highest).clip(0))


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
