"""Why this answer? Each feature's Shapley value, for any method.

For classes, the effects move the log odds of the call against the runner-up, starting from a point between
those two classes at which the odds are even. For a response they move the prediction from the mean row's.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.engine.model import Model

MOST_NAMED = 50  # Further features share one effect, numbered OTHERS.
OTHERS = -1
ORDERS = 4  # Each is also walked backward.
CELLS_AT_ONCE = 2**20
FLOOR = 1e-4  # Keeps a forest's zero shares, and a saturated network, from infinite odds.

Value = Callable[[Array], Array]


def effects(model: Model, inputs: Array, output: Any, features: int, linear: bool) -> Arrays:
    """Extras: `reasons` and their `effects`, the largest first; the `baseline`; for classes, the `rival`."""
    rows, named = len(inputs), min(features, MOST_NAMED + 1)
    found = {
        "reasons": np.zeros((rows, named), int),
        "effects": np.zeros((rows, named)),
        "baseline": np.zeros(rows),
    }
    pairs = np.zeros((rows, 2), int)
    if model.classes:
        others = np.where(np.arange(model.classes) == output.call[:, None], -1, output.probability)
        pairs = np.column_stack([output.call, others.argmax(axis=1)])
        found["rival"] = pairs[:, 1]
    source = model.preparation.source[model.preparation.chosen]
    step = max(1, CELLS_AT_ONCE // ((features + 1) * max(inputs.shape[1], model.classes)))
    for call, rival in np.unique(pairs, axis=0).tolist():
        value = (
            _log_odds(model, call, rival, 1e-300 if linear else FLOOR) if model.classes else _response(model)
        )
        start = _start(model, value, call, rival)
        places = np.flatnonzero((pairs == [call, rival]).all(axis=1))
        found["baseline"][places] = value(start)
        for part in np.split(places, range(step, len(places), step)):
            players = _players(value, inputs[part], start, source, features)
            shares = _shapley(
                value, inputs[part], start, source, players, features, 1 if linear else 2 * ORDERS
            )
            order = np.argsort(-np.abs(shares).round(10), axis=1, kind="stable")
            found["reasons"][part] = np.take_along_axis(players, order, axis=1)
            found["effects"][part] = np.take_along_axis(shares, order, axis=1)
    return found


def _log_odds(model: Model, call: int, rival: int, floor: float) -> Value:
    def value(inputs: Array) -> Array:
        probability = model.answer_prepared(inputs.reshape(-1, inputs.shape[-1])).probability + floor
        return (np.log(probability[:, call]) - np.log(probability[:, rival])).reshape(inputs.shape[:-1])

    return value


def _response(model: Model) -> Value:
    return lambda inputs: model.answer_prepared(inputs.reshape(-1, inputs.shape[-1])).value.reshape(
        inputs.shape[:-1]
    )


def _start(model: Model, value: Value, call: int, rival: int) -> Array:
    """Where the odds are even on the line through the two classes' means, or else halfway between them."""
    if model.centres is None:  # Format 1 kept no means, but an empty row is filled with the medians.
        return model.preparation.apply(np.full((1, model.preparation.source.max() + 1), np.nan))[0]
    if not model.classes:
        return model.centres[0]
    near, toward = model.centres[rival], model.centres[call] - model.centres[rival]
    steps = np.concatenate([-np.geomspace(64, 0.25, 9), np.linspace(0, 1, 17), 1 + np.geomspace(0.25, 64, 9)])
    for _ in range(2):
        odds = value(near + steps[:, None] * toward)
        crossings = np.flatnonzero((odds[:-1] < 0) & (odds[1:] >= 0))
        if not len(crossings):
            return near + toward / 2
        at = crossings[np.abs(steps[crossings] - 0.5).argmin()]
        even = np.interp(0, odds[at : at + 2], steps[at : at + 2])
        steps = np.linspace(steps[at], steps[at + 1], 17)
    return near + even * toward


def _players(value: Value, inputs: Array, start: Array, source: Array, features: int) -> Array:
    """(rows, named): every feature or, in a wide table, those that do most on their own and OTHERS."""
    if features <= MOST_NAMED + 1:
        return np.tile(np.arange(features), (len(inputs), 1))
    blocks = np.array_split(np.arange(features), 1 + features * inputs.size // CELLS_AT_ONCE)
    alone = np.hstack(
        [value(np.where(source == b[:, None], inputs[:, None], start)) for b in blocks if len(b)]
    )
    strongest = np.argsort(-np.abs(alone - value(start)), axis=1, kind="stable")[:, :MOST_NAMED]
    return np.column_stack([strongest, np.full(len(inputs), OTHERS)])


def _shapley(
    value: Value, inputs: Array, start: Array, source: Array, players: Array, features: int, orders: int
) -> Array:
    """The mean change as each player takes the row's own values. Every row meets the same orders."""
    rows, count = players.shape
    seat = np.full((rows, features + 1), count - 1)
    np.put_along_axis(seat, players, np.arange(count), axis=1)
    shares, rng = np.zeros((rows, count)), np.random.default_rng(0)
    turn = np.arange(count)
    for number in range(orders):
        turn = count - 1 - turn if number % 2 else rng.permutation(count)
        joined = turn[seat[:, source]][:, None] < np.arange(count + 1)[:, None]
        shares += np.diff(value(np.where(joined, inputs[:, None], start)), axis=1)[:, turn]
    return shares / orders
