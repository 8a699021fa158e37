"""The picker, travel times and responses, against known onsets and ObsPy's own routines."""

import numpy as np
import pytest
from pytest import approx

from nvclass.seismic import travel
from nvclass.seismic.picker import _onset, pick_p
from nvclass.seismic.record import Record, Segment, UnusableError
from nvclass.seismic.response import from_obspy

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def quake(size, rate=40, seed=0):
    """The origin at 25 s, P at 35 s and a larger S at 42.3 s, on a microseism."""
    time = np.arange(110 * rate) / rate
    envelope = 1 + size * sum(
        k * (time >= at) * np.exp(-abs(time - at) / 4) for at, k in ((35, 1), (42.3, 3))
    )
    return envelope * np.random.default_rng(seed).normal(size=len(time)) + 50 * np.sin(time) + 1e4


def pick(samples, rate=40, origin=25):
    return pick_p(Record((Segment(0, samples),), rate), origin, origin + 70, lambda p: 0.73 * (p - origin))


@pytest.mark.parametrize("rate", [20, 40, 100])
@pytest.mark.parametrize("size", [6, 1e5])
def test_p_is_found_and_not_s(rate, size):
    assert [pick(quake(size, rate, seed), rate) for seed in range(5)] == approx([35] * 5, abs=0.21)


def test_a_trace_may_start_at_the_origin():
    assert pick(quake(10)[1000:], origin=0) == approx(10, abs=0.1)


def test_noise_spikes_and_filled_gaps_are_not_picked():
    for seed in range(40):
        samples = quake(0, seed=seed)
        samples[1500] += 1000 * (seed % 2)
        samples[300:950] *= seed % 3 > 0
        with pytest.raises(UnusableError):
            pick(samples)


@pytest.mark.parametrize("stop", [1440, 1640])
def test_an_onset_in_a_gap_is_not_guessed(stop):
    samples = quake(4)
    samples[1360:stop] = np.nan
    with pytest.raises(UnusableError, match="gap"):
        pick(samples)


def test_the_onset_is_obspys():
    aic_simple = pytest.importorskip("obspy.signal.trigger").aic_simple
    for seed in range(10):
        samples = np.repeat([1, 5], [230, 170]) * np.random.default_rng(seed).normal(size=400)
        assert abs(_onset(samples**2, 0, 400) - (aic_simple(samples)[5:-5].argmin() + 6)) <= 1


@pytest.mark.parametrize(
    ("distance", "depth"), [(5, 0), (20, 90), (150, 10), (400, 0), (1400, 30), (300, 500), (5000, 0)]
)
def test_travel_times_agree_with_iasp91(distance, depth):
    pytest.importorskip("obspy")
    p, s = (
        travel._model().get_travel_times(depth, distance / 111.195, names)[0].time
        for names in (["p", "P"], ["s", "S"])
    )
    earliest, latest = travel.p_range(distance, depth)
    assert earliest < p < latest
    assert travel.lag(np.array(p), distance, depth) == approx(s - p, rel=0.1)


@pytest.mark.parametrize("units", ["M/S", "M/S**2", "M"])
def test_the_response_has_evalresps_shape(units):
    response = (
        pytest.importorskip("obspy").read_inventory().select(station="RJOB", channel="EHZ")[0][0][0].response
    )
    response.response_stages[0].input_units = response.instrument_sensitivity.input_units = units
    hertz = np.array([0.5, 1, 2, 4, 8, 16])
    ratio = (
        from_obspy(response).power(hertz) / abs(response.get_evalresp_response_for_frequencies(hertz)) ** 2
    )
    assert ratio == approx(ratio[0], rel=0.03)
