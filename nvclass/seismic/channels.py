"""Which of a station's channels are measured."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from nvclass.seismic.trace import Trace

_PAIRS = ("NE", "12", "RT")


@dataclass(frozen=True)
class Instrument:
    """The channel that is measured, as a rule the vertical, and its two horizontals if it has them."""

    main: str
    horizontals: tuple[str, ...] = ()

    @property
    def ids(self) -> tuple[str, ...]:
        return self.main, *self.horizontals


def _sensor(channel_id: str) -> str:
    """SEED's instrument code. A channel that is not named by SEED's rules is taken for a seismometer."""
    code = channel_id.rpartition(".")[2].upper()
    return code[1] if len(code) == 3 else "H"


def is_seismic(channel_id: str) -> bool:
    """Not pressure, mass position, state of health and the like."""
    return _sensor(channel_id) in "HLPNGX"


def is_accelerometer(channel_id: str) -> bool:
    return _sensor(channel_id) in "NG"


def by_channel(traces: Iterable[Trace]) -> dict[str, list[Trace]]:
    """In an order that does not depend on the files' names."""
    channels: dict[str, list[Trace]] = {}
    for trace in sorted(traces, key=lambda trace: (trace.id, trace.start, -trace.count)):
        channels.setdefault(trace.id, []).append(trace)
    return channels


def is_vertical(channel_id: str, dip: Callable[[str], float]) -> bool:
    """By its letter, or else by its dip, as for components 1, 2 and 3."""
    letter = channel_id[-1].upper()
    return letter in "Z." or (letter not in "NERT" and abs(dip(channel_id)) > 80)


def instrument_of(main: str, ids: Iterable[str], dip: Callable[[str], float]) -> Instrument:
    others = {name[-1].upper(): name for name in ids if name[:-1] == main[:-1] and name != main}
    level = "".join(letter for letter, name in others.items() if math.fabs(dip(name)) < 10)
    pair = next((pair for pair in (*_PAIRS, level) if len(pair) == 2 and set(pair) <= set(others)), "")
    return Instrument(main, tuple(others[letter] for letter in pair if is_vertical(main, dip)))


def ranked(
    channels: dict[str, list[Trace]], dip: Callable[[str], float], highest_hz: float
) -> list[Instrument]:
    """A station's instruments: those that reach `highest_hz` first, and seismometers before the rest."""

    def rank(instrument: Instrument) -> tuple[object, ...]:
        name, rate = instrument.main, channels[instrument.main][0].rate
        location = name.split(".")[-2]
        return (
            -min(round(rate), 2 * highest_hz),
            is_accelerometer(name),
            -len(instrument.ids),
            location,
            -rate,
        )

    verticals = [name for name in channels if is_vertical(name, dip)]
    return sorted((instrument_of(name, channels, dip) for name in verticals), key=rank)
