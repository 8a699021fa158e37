"""When P and S arrive."""

import math
from functools import cache
from typing import Any

import numpy as np

from nvclass.data import Array

KM_A_DEGREE = 111.195
VP_VS = math.sqrt(3)
KM_A_SECOND_OF_LAG = 8.2  # Of the S-P time, in the crust.
UNKNOWN_SECONDS = 70  # The latest P that is looked for at an unknown distance: about 500 km.
# Within these limits, P is no faster than under the Moho, and S takes VP_VS times as long.
REGIONAL_KM, SHALLOW_KM = 1500, 100


def distance_km(latitude: float, longitude: float, other_latitude: float, other_longitude: float) -> float:
    from obspy.geodetics import locations2degrees

    if math.isnan(latitude + longitude + other_latitude + other_longitude):
        return math.nan
    return KM_A_DEGREE * float(locations2degrees(latitude, longitude, other_latitude, other_longitude))


def p_range(distance: float, depth: float) -> tuple[float, float]:
    """The earliest and latest P, in seconds after the origin, allowing for any crust and a poor location."""
    if math.isnan(distance):
        return 0, UNKNOWN_SECONDS
    if _is_far(distance, depth):
        expected = _first(distance, depth, "ttp")
        return 0.97 * expected - 5, 1.03 * expected + 5
    return max(0, distance / 8.3 - 1), latest_p(distance, depth)


def latest_p(distance: float, depth: float) -> float:
    path = math.hypot(distance, 30 if math.isnan(depth) else depth)
    return min(path / 5 + 2, path / 7 + 12)


def is_proportional(travel_time: Any, distance: float, depth: float) -> Any:
    """Whether S follows from P's travel time, which is better than the distance if the two agree."""
    earliest, latest = (0, math.inf) if math.isnan(distance) else p_range(distance, depth)
    return (earliest < travel_time) & (travel_time <= latest) & (not _is_far(distance, depth))


def lag(travel_time: Array, distance: float, depth: float) -> Array:
    """The S-P time for each travel time of P. NaN if neither that nor the distance is known."""
    if _is_far(distance, depth):
        by_distance = _first(distance, depth, "tts") - _first(distance, depth, "ttp")
    else:
        by_distance = math.hypot(distance, 0 if math.isnan(depth) else depth) / KM_A_SECOND_OF_LAG
    return np.where(is_proportional(travel_time, distance, depth), (VP_VS - 1) * travel_time, by_distance)


def _is_far(distance: float, depth: float) -> bool:
    return distance > REGIONAL_KM or (depth > SHALLOW_KM and distance >= 0)


@cache
def _model() -> Any:
    from obspy.taup import TauPyModel  # Slow to import, so local events do without.

    return TauPyModel("iasp91", cache=False)


@cache
def _first(distance: float, depth: float, phases: str) -> float:
    depth = min(depth, 800) if depth > 0 else 0
    return float(_model().get_travel_times(depth, min(distance / KM_A_DEGREE, 180), [phases])[0].time)
