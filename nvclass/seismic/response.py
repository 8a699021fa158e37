"""How strongly an instrument records each frequency of ground velocity."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from nvclass.data import Array


@dataclass(frozen=True)
class SensorResponse:
    """Zeros and poles in radians a second. No feature depends on the gain, so it is left out.

    So are the digital filters, which are flat to near the Nyquist frequency. ObsPy's evaluation of
    every stage takes longer to import than a whole run may.
    """

    zeros: tuple[complex, ...] = ()
    poles: tuple[complex, ...] = ()

    def power(self, hertz: Array) -> Array:
        s = 2j * np.pi * hertz[:, None]
        return np.abs(np.prod(s - self.zeros, axis=1) / np.prod(s - self.poles, axis=1)) ** 2


VELOCITY, ACCELERATION, DISPLACEMENT = (
    SensorResponse(),
    SensorResponse(zeros=(0,)),
    SensorResponse(poles=(0,)),
)
_LAPLACE = {"LAPLACE (RADIANS/SECOND)": 1, "LAPLACE (HERTZ)": 2 * math.pi}
_MOTIONS = {"": DISPLACEMENT, "/S": VELOCITY, "/S2": ACCELERATION, "/S/S": ACCELERATION}


def from_obspy(response: Any) -> SensorResponse | None:
    """None unless the sensor is described by poles and zeros, and records ground motion."""
    stages = response.response_stages if response else []
    analog = [stage for stage in stages if getattr(stage, "pz_transfer_function_type", "") in _LAPLACE]
    if not analog:
        return None
    units = str(stages[0].input_units).upper().replace("SEC", "S").translate(dict.fromkeys(b"*^() "))
    length, slash, time = units.partition("/")
    if length not in ("M", "CM", "MM", "UM", "NM") or not (motion := _MOTIONS.get(slash + time)):
        return None
    zeros, poles = list(motion.zeros), list(motion.poles)
    for stage in analog:
        scale = _LAPLACE[stage.pz_transfer_function_type]
        zeros += [scale * complex(zero) for zero in stage.zeros]
        poles += [scale * complex(pole) for pole in stage.poles]
    return SensorResponse(tuple(zeros), tuple(poles))
