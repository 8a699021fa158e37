"""Waveform features, beside a plain ObsPy loop: read, filter for each band, slice."""

from functools import partial
from importlib.util import find_spec

import numpy as np

from benchmarks.harness import Case, cpu_seconds

BANDS = [(1, 2), (2, 4), (4, 8), (8, 16)]
TIMED_RECORDS = 150


def write(records, folder):
    """150 s of miniSEED a record, at 40, 50 or 100 Hz."""
    import obspy

    rng, lines = np.random.default_rng(0), ["file,p_s,s_s"]
    for number in range(records):
        rate, s = (40, 50, 100)[number % 3], round(rng.uniform(54, 75), 2)
        time = np.arange(150 * rate) / rate
        size = 20 + sum(peak * (time >= at) * np.exp((at - time) / 8) for at, peak in ((50, 500), (s, 1500)))
        samples = (size * rng.normal(size=len(time))).astype(np.int32)
        obspy.Trace(samples, {"sampling_rate": rate}).write(folder / f"{number}.mseed", "MSEED")
        lines.append(f"{number}.mseed,50,{s}")
    (folder / "index.csv").write_text("\n".join(lines) + "\n")
    return {"TYPE": "features", "WaveformIndex": "index.csv", "ResultFile": "features.csv"}


def trace_ratios(trace, p, s):
    ratios = []
    for low, high in BANDS:
        band = trace.copy().filter("bandpass", freqmin=low, freqmax=high)
        p_rms, s_rms = (band.slice(at, at + 0.9 * (s - p)).data.std() for at in (p, s))
        ratios.append(np.log10(p_rms / s_rms))
    return ratios


def band_ratios(folder, lines):
    import obspy

    ratios = []
    for name, *picks in (line.split(",") for line in lines):
        trace = obspy.read(folder / name, "MSEED")[0]
        ratios += trace_ratios(trace, *(trace.stats.starttime + float(pick) for pick in picks))
    return ratios


def obspy_loop(folder):
    lines = (folder / "index.csv").read_text().splitlines()[1:]
    band_ratios(folder, lines[:1])
    timed = lines[:TIMED_RECORDS]
    return cpu_seconds(lambda: band_ratios(folder, timed)) * len(lines) / len(timed)


def write_observatory(folder):
    from patterns.make_observatory import main

    main(folder)
    return {"TYPE": "features", "Catalog": "events.csv", "Waveforms": "archive", "ResultFile": "features.csv"}


def obspy_archive_loop(folder):
    """For each event: fetch from the archive, pick each vertical, and filter every component."""
    from obspy import UTCDateTime
    from obspy.clients.filesystem.sds import Client
    from obspy.signal.trigger import aic_simple, classic_sta_lta

    def ratios(lines):
        found, client = [], Client(str(folder / "archive"))
        for origin in (UTCDateTime(line.split(",")[1]) for line in lines):
            stream = client.get_waveforms("*", "*", "*", "HH?", origin - 20, origin + 70)
            for vertical in stream.select(component="Z"):
                rate = int(vertical.stats.sampling_rate)
                samples = vertical.copy().filter("bandpass", freqmin=2, freqmax=16).data
                first = np.argmax(classic_sta_lta(samples, rate, 10 * rate)[20 * rate :] > 4) + 18 * rate
                onset = first + aic_simple(samples[first : first + 3 * rate])[1:-1].argmin()
                p = vertical.stats.starttime + onset / rate
                for trace in stream.select(station=vertical.stats.station):
                    found += trace_ratios(trace, p, p + 0.73 * (p - origin))
        return found

    lines = (folder / "events.csv").read_text().splitlines()[1:]
    ratios(lines[:1])
    return cpu_seconds(lambda: ratios(lines[:10])) * len(lines) / 10


CASES = [
    *(Case(f"features, {n:,} records", partial(write, n), {"ObsPy": obspy_loop}) for n in (20, 1000)),
    Case("features, 40 events picked from an archive", write_observatory, {"ObsPy": obspy_archive_loop}),
]
if not find_spec("obspy"):
    CASES = []
