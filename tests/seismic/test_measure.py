"""Features of generated signals whose true values are known."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.fft import dct, idct
from scipy.signal import detrend, lfilter

from nvclass.seismic.features import column_names, measure
from nvclass.seismic.options import FeatureOptions, _parse_bands
from nvclass.seismic.record import Record, Segment, UnusableError
from nvclass.seismic.response import SensorResponse
from nvclass.seismic.spectrum import without_drift

pytestmark = pytest.mark.filterwarnings("error")
TONES = np.array([1.5, 3, 6, 12])
P, S = np.array([1.0, 2, 3, 2]), np.array([4.0, 3, 1.5, 0.5])
BANDS = ["1_2hz", "2_4hz", "4_8hz", "8_16hz"]
FIXED = {"p_window": 10, "s_window": 10}


def signal(rate=40, seed=0, noise=0.01, gain=1):
    """Noise, then P from 15 s and S from 25 s to 40 s, each a tone in every band."""
    rng, time = np.random.default_rng(seed), np.arange(40 * rate)[:, None] / rate
    amplitude = gain * np.where(time < 15, noise, np.where(time < 25, P, S))
    return np.sum(amplitude * np.sin(2 * np.pi * TONES * time + rng.uniform(0, 7, 4)), axis=1)


def features(samples, rate=40, p=15, s=25, response=None, **keys):
    segments = samples if isinstance(samples, tuple) else (Segment(0, samples),)
    options = FeatureOptions(**keys)
    found = measure(Record(segments, rate, p, s, response), options)
    values = zip(column_names(options), found.values, strict=True)
    return {name: value for name, value in values if not name.startswith("hv_")}, " / ".join(found.remarks)


def empty(found):
    return {name for name, value in found.items() if np.isnan(value)}


@given(st.sampled_from([40, 50, 100]), st.integers(0, 999), st.sampled_from([5, 7.3, 10, "auto"]))
def test_known_ratios_at_any_rate(rate, seed, window):
    found, remarks = features(signal(rate, seed), rate, p_window=window)
    assert [10 ** found[f"log_ps_{band}"] for band in BANDS] == approx(P / S, rel=0.02)
    for phase, amplitude in (("p", P), ("s", S)):
        power = amplitude**2
        assert [found[f"{phase}_share_{band}"] for band in BANDS] == approx(power / power.sum(), abs=0.005)
        assert found[f"{phase}_centroid_hz"] == approx(power @ TONES / power.sum(), rel=0.01)
        assert found[f"{phase}_spectral_ratio"] == approx(
            np.sqrt(power[2:].sum() / power[:2].sum()), rel=0.01
        )
        assert found[f"snr_{phase}"] == approx(np.sqrt(power.sum() / 4) / 0.01, rel=0.01)
    assert not remarks


def test_windows_of_different_lengths_compare_amplitudes():
    found, _ = features(signal(), p_window=6, s_window=14)
    assert [10 ** found[f"log_ps_{band}"] for band in BANDS] == approx(P / S, rel=0.02)


def test_offset_drift_and_microseism_stay_out_of_the_bands():
    time = np.arange(1600) / 40
    found, _ = features(signal() + 1e6 + 30 * time + 10 * np.sin(2 * np.pi * 0.17 * time), **FIXED)
    assert [10 ** found[f"log_ps_{band}"] for band in BANDS] == approx(P / S, rel=0.02)


@pytest.mark.parametrize("count", [8, 301, 1000, 4001])
def test_drift_is_the_line_and_the_slow_cosines(count):
    samples = np.random.default_rng(0).normal(size=count).cumsum() + 1e6
    terms = dct(detrend(samples), norm="ortho") * (np.arange(count) > count // 40)
    assert without_drift(samples, 40, 1) == approx(idct(terms, norm="ortho"), abs=1e-7)


def test_amplitudes_and_complexity():
    samples = signal()
    samples[800:1000] *= 0.5
    found, _ = features(samples, **FIXED)
    assert found["log_p"] == approx(np.log10(np.ptp(samples[600:1000])))
    assert found["log_s"] == approx(np.log10(np.ptp(samples[1000:1400])))
    assert found["complexity"] == approx(0.25, rel=0.02)


def test_bands_above_nyquist_are_empty():
    found, remarks = features(signal(), bands=("2-4", "16-32"))
    assert "Nyquist frequency of 20 Hz" in remarks
    assert set(found) - empty(found) == {"log_p", "log_s", "log_ps_2_4hz", "log_distance", "snr_p", "snr_s"}


def test_a_window_shorter_than_a_period_leaves_only_that_band_empty():
    found, remarks = features(signal(), p_window=0.8)
    assert "shorter than one period at 1 Hz" in remarks
    assert empty(found) == {name for name in found if name.endswith("_1_2hz")}
    assert found["p_share_4_8hz"] == approx(9 / 18, abs=0.05)
    assert found["p_centroid_hz"] == approx(P**2 @ TONES / 18, rel=0.1)


def test_the_shape_over_the_noise_is_the_same_through_any_instrument():
    colour = np.array([1, 3, 0.5, 8])
    found, _ = features(signal(gain=colour))
    assert [found[f"p_over_noise_{band}"] for band in BANDS] == approx(
        np.log10(P) - np.log10(P).mean(), abs=0.02
    )


def test_a_known_response_is_divided_out():
    geophone = SensorResponse((0, 0), (-20 + 20j, -20 - 20j))
    s = 2j * np.pi * TONES
    found, _ = features(signal(gain=abs(s**2 / (s**2 + 40 * s + 800))), response=geophone)
    assert [found[f"p_share_{band}"] for band in BANDS] == approx(P**2 / 18, abs=0.01)


def test_the_horizontals_give_their_own_ratio_at_any_azimuth():
    north, east = signal(seed=1), signal(seed=2)
    north[1000:] *= 3

    def ratios(angle):
        turned = np.cos(angle) * north + np.sin(angle) * east, np.cos(angle) * east - np.sin(angle) * north
        pair = tuple(Record((Segment(0, samples),), 40, 15, 25) for samples in turned)
        found = measure(Record((Segment(0, signal()),), 40, 15, 25, horizontals=pair), FeatureOptions())
        return [
            v for name, v in zip(column_names(FeatureOptions()), found.values, strict=True) if "hv_" in name
        ]

    assert ratios(0) == approx([np.log10(2 / 10) / 2] * 4, abs=0.01)
    assert ratios(0.7) == approx(ratios(0))


@pytest.mark.parametrize("lag", [0.6, 2, 10])
@pytest.mark.parametrize("redness", [0, 0.9])
def test_noise_is_skipped_and_a_weak_signal_kept(lag, redness):
    rng = np.random.default_rng(0)

    def kept(gain):
        samples = lfilter([1], [1, -redness], rng.normal(size=1600) * np.repeat([1, gain], [600, 1000]))
        with suppress(UnusableError):
            return bool(features(samples, s=15 + lag))
        return False

    assert sum(kept(1) for _ in range(100)) <= 1
    assert sum(kept(4) for _ in range(50)) >= 45


def spoiled(where, value):
    samples = signal()
    samples[where] = value(samples[where]) if callable(value) else value
    return samples


@pytest.mark.parametrize(
    ("samples", "remark"),
    [
        (spoiled(1100, np.nan), "has a gap"),
        ((Segment(0, signal()[:1100]), Segment(1101, signal()[1101:])), "has a gap"),
        ((Segment(0, signal()[:1150]), Segment(1100, signal(seed=1)[1100:])), "has a gap"),
        (spoiled(slice(1100, 1140), 0), "has a flat stretch"),
        (spoiled(slice(1000, None), lambda part: np.minimum(part, 0.9 * part.max())), "is clipped"),
        (spoiled(slice(1000, None), lambda part: np.maximum(part, -3)), "is clipped"),
        (signal()[:1399], "runs off the end"),
    ],
)
def test_an_unsound_s_window_empties_only_what_needs_it(samples, remark):
    found, remarks = features(samples, **FIXED)
    assert f"the S window {remark}" in remarks
    assert empty(found) == {name for name in found if name.startswith(("s_", "log_s", "log_ps", "snr_s"))}
    assert found["log_p"] == features(signal(), **FIXED)[0]["log_p"]


def test_repeated_data_and_gaps_elsewhere_do_no_harm():
    whole = signal()
    pieces = (Segment(0, whole[:50]), Segment(100, whole[100:1200]), Segment(1100, whole[1100:]))
    assert features(pieces) == features(whole)


@pytest.mark.parametrize("counts", [2, 10, 100, 10_000])
def test_ties_among_whole_counts_are_not_clipping(counts):
    rng = np.random.default_rng(0)
    remarks = [features(np.round(counts * rng.normal(size=1600)), min_snr=0)[1] for _ in range(60)]
    assert sum("clipped" in remark for remark in remarks) <= (counts == 2)


@pytest.mark.parametrize("kind", [np.float32, np.float64, np.int32])
@pytest.mark.parametrize("hertz", [1, 2.5, 3.3, 10])
def test_a_pure_tone_is_not_clipping(kind, hertz):
    tone = 5000 * np.sin(2 * np.pi * hertz * np.arange(4000) / 100)
    assert not features(tone.astype(kind), 100, min_snr=0)[1]


def test_a_record_with_nothing_before_p_is_kept_whatever_min_snr():
    found, remarks = features(signal()[600:], p=0, s=10, min_snr=5)
    assert empty(found) == {name for name in found if "snr" in name or "noise" in name}
    assert "too little before P" in remarks


def test_the_p_window_stops_at_s():
    found, remarks = features(signal(), p_window=20)
    assert found == features(signal(), **FIXED)[0] and "cut short" in remarks


def test_without_an_s_pick_a_stated_window_measures_p():
    found, remarks = features(signal(), s=np.nan, p_window=10)
    assert "log_s" in empty(found) and "log_p" not in empty(found) and "no S pick" in remarks


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"p": np.nan}, "no P pick"),
        ({"s": np.nan}, "no S pick"),
        ({"p": -1}, "outside the trace"),
        ({"p": 1e300}, "outside the trace"),
        ({"s": 14}, "not after the P pick"),
        ({"p": 35, "s": 50}, "P window runs off the end"),
        ({"min_snr": 1000}, "below MinSNR"),
    ],
)
def test_skips(keys, reason):
    with pytest.raises(UnusableError, match=reason):
        features(signal(), **keys)


@pytest.mark.parametrize(
    "text", ["[0.5-2, 2-4]", "0.5, 2, 4", "[[0.5, 2], [2, 4]]", "0,5-2; 2..4", "[0.5 – 2 Hz, 2 to 4 Hz]"]
)
def test_spellings_of_bands(text):
    assert _parse_bands(text) == ("0.5-2", "2-4")


@pytest.mark.parametrize("text", ["4", "[2-1]", "[0-2]", "[1, 2-4]", "[1-2-3]", "low"])
def test_bad_bands(text):
    with pytest.raises(ValueError):
        _parse_bands(text)
