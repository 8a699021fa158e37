"""`nvclass predict` as a whole process, for one new event on ten three-component stations.

    python -m benchmarks.one_event

The event's day files are whole: 100 Hz in 512-byte records, one file a channel. Larger archives add days.
Those files hold only a day's first and last minutes, since nothing between is read from them.
"""

import io
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import obspy

import nvclass
from benchmarks.harness import best_of, whole_process
from patterns import make_observatory as make

RATE = 100
PLACES = {f"ST{n:02}": (60 + 0.6 * np.sin(n), 10 + 1.2 * np.cos(n)) for n in range(10)}


def encoded(trace):
    buffer = io.BytesIO()
    trace.write(buffer, "MSEED", reclen=512)
    return buffer.getvalue()


def save(folder, trace, content):
    """In an SDS archive, and in a flat folder under a name that says nothing."""
    stats, day = trace.stats, trace.stats.starttime.strftime("%Y.%j")
    path = folder / f"sds/{day[:4]}/{stats.network}/{stats.station}/{stats.channel}.D/{trace.id}.D.{day}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    os.link(path, folder / "flat" / f"{path.stat().st_ino}.mseed")


def write_event(folder, event, rng):
    midnight = obspy.UTCDateTime(event.time.date)
    noise = (10 * rng.normal(size=86400 * RATE)).astype(np.int32)
    stream = make.traces(event, PLACES, rng)
    for trace in stream:
        samples, first = noise.copy(), round((trace.stats.starttime - midnight) * RATE)
        signal = trace.data.repeat(RATE // make.RATE)
        samples[first : first + len(signal)] += signal
        trace.data, trace.stats.sampling_rate, trace.stats.starttime = samples, RATE, midnight
        save(folder, trace, encoded(trace))
        trace.data = noise[: 60 * RATE]
    return stream


def add_days(folder, stream, days):
    for trace in stream:
        for day in days:
            first, last = trace.copy(), trace.copy()
            first.stats.starttime -= 86400 * day
            last.stats.starttime = first.stats.starttime + 86340
            save(folder, first, encoded(first) + encoded(last))


def main():
    with tempfile.TemporaryDirectory() as name:
        os.chdir(folder := Path(name))
        make.main(folder)
        (folder / "flat").mkdir()
        keys = {"Catalog": "events.csv", "Waveforms": "archive", "Inventory": "stations.xml"}
        nvclass.run(TYPE="features", ResultFile="features.csv", **keys)
        nvclass.run(TYPE="1_2", Method="auto", PatternFile="features.csv", ResNetFName="model.npz")
        rng = np.random.default_rng(1)
        event = replace(make.events(1, rng)[0], time=obspy.UTCDateTime("2024-12-01T12:00:00"))
        obspy.Catalog([make.as_quakeml(event)]).write("new_event.xml", "QUAKEML")
        make.inventory(PLACES).write("stations.xml", "STATIONXML")
        stream = write_event(folder, event, rng)
        (line,) = nvclass.run(
            TYPE="1_1", NetworkFile="model.npz", TestVector="new_event.xml", Waveforms="sds"
        )["events"]["predictions"]
        assert line["rows"] == len(PLACES)
        print("| Archive | Day files | Seconds | Peak MB |\n|---|--:|--:|--:|")
        for before, days in ((1, 1), (1, 10), (10, 100)):
            add_days(folder, stream, range(before, days))
            for archive in ("sds", "flat"):
                command = "predict", "model.npz", "new_event.xml", "--set", f"Waveforms={archive}"
                seconds, peak = best_of(lambda command=command: whole_process(*command))
                print(f"| {archive} | {days * len(stream):,} | {seconds:.2f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
