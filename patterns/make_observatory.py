"""Generate a small observatory for the tutorial. Every event, station and trace is made up.

    python patterns/make_observatory.py

It writes reports/observatory/: events.csv, stations.xml, an SDS archive, new_event.xml and settings files.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import obspy
from obspy.core import event as quakeml
from obspy.core.inventory import Channel, Inventory, Network, Response, Station
from obspy.geodetics import gps2dist_azimuth

FOLDER = Path(__file__).resolve().parents[1] / "reports" / "observatory"
RATE, VP, VS = 50, 6.0, 3.5
BEFORE, AFTER = 30, 70  # Seconds of trace around each origin.
NETWORK = "XX"
PLACES = {"ALDA": (60.3, 10.1), "BRIM": (59.7, 10.6), "CORV": (60.1, 9.2), "DUNE": (59.6, 9.5)}
SETTINGS = {
    "features.inp": """\
TYPE=features
Catalog=events.csv
Waveforms=archive
Inventory=stations.xml
ResultFile=features.csv
ReportFName=features.html
""",
    "train.inp": """\
TYPE=2_2
PatternFile=features.csv
Method=logistic
ResNetFName=model.npz
""",
}


@dataclass(frozen=True)
class Event:
    name: str
    time: obspy.UTCDateTime
    latitude: float
    longitude: float
    kind: str

    def distance_km(self, place: tuple[float, float]) -> float:
        return gps2dist_azimuth(self.latitude, self.longitude, *place)[0] / 1000


def events(count: int, rng: np.random.Generator) -> list[Event]:
    """About one a day, earthquakes and explosions in turn."""
    first = obspy.UTCDateTime(2024, 3, 1)
    return [
        Event(
            f"ev{number + 1:03}",
            first + round(86400 * (number + rng.uniform(0.1, 0.9)), 2),
            round(rng.uniform(59.8, 60.1), 3),
            round(rng.uniform(9.6, 10.3), 3),
            ("earthquake", "explosion")[number % 2],
        )
        for number in range(count)
    ]


def traces(event: Event, places: dict, rng: np.random.Generator, components: str = "ZNE") -> obspy.Stream:
    """Noise, and decaying bursts for P and S. An explosion makes less S, and each path adds scatter."""
    time, stream = np.arange(-BEFORE * RATE, AFTER * RATE) / RATE, obspy.Stream()
    size, ratio = (
        10 ** rng.uniform(2.3, 3.3),
        10 ** rng.normal(0.45 if event.kind == "earthquake" else 0, 0.1),
    )
    for code, place in places.items():
        distance = event.distance_km(place)
        p, s = (np.exp(-abs(time - distance / v) / 3) * (time >= distance / v) for v in (VP, VS))
        for component in components:
            envelope = 10 + size * (p + ratio * 10 ** rng.normal(0, 0.15) * s)
            header = {"network": NETWORK, "station": code, "channel": f"HH{component}", "sampling_rate": RATE}
            samples = (envelope * rng.normal(size=len(time))).astype(np.int32)
            stream += obspy.Trace(samples, header | {"starttime": event.time - BEFORE})
    return stream


def add_to_sds(stream: obspy.Stream, root: Path) -> None:
    for trace in stream:
        start, end = trace.stats.starttime, trace.stats.endtime
        for day in sorted({start.date, end.date}):
            midnight, stats = obspy.UTCDateTime(day), trace.stats
            folder = root / f"{day.year}/{stats.network}/{stats.station}/{stats.channel}.D"
            folder.mkdir(parents=True, exist_ok=True)
            with open(folder / f"{trace.id}.D.{day:%Y.%j}", "ab") as file:
                trace.slice(midnight, midnight + 86399.9999, False).write(file, "MSEED", reclen=512)


def inventory(places: dict) -> Inventory:
    """Broadband seismometers."""
    response = Response.from_paz([0j, 0j], [-0.037 + 0.037j, -0.037 - 0.037j], 1e9, output_units="V")
    stations = [
        Station(code, *place, 0, [Channel(f"HH{c}", "", *place, 0, 0, response=response) for c in "ZNE"])
        for code, place in places.items()
    ]
    return Inventory([Network(NETWORK, stations)], "generated")


def as_quakeml(event: Event) -> quakeml.Event:
    """As an automatic system would report it: a time and a place, with no picks and no type."""
    origin = quakeml.Origin(time=event.time, latitude=event.latitude, longitude=event.longitude, depth=0)
    return quakeml.Event(resource_id=f"smi:local/{event.name}", origins=[origin])


def write_table(listed: list[Event], path: Path) -> None:
    rows = [f"{e.name},{e.time},{e.latitude},{e.longitude},{e.kind}\n" for e in listed]
    path.write_text("event_id,origin_time,latitude,longitude,class\n" + "".join(rows))


def main(folder: Path = FOLDER, count: int = 40) -> None:
    rng = np.random.default_rng(0)
    *labelled, new = events(count + 1, rng)
    for old in folder.glob(f"archive/2024/{NETWORK}/*/*/*"):
        old.unlink()
    for event in (*labelled, new):
        add_to_sds(traces(event, PLACES, rng), folder / "archive")
    write_table(labelled, folder / "events.csv")
    inventory(PLACES).write(str(folder / "stations.xml"), "STATIONXML")
    obspy.Catalog([as_quakeml(new)]).write(str(folder / "new_event.xml"), "QUAKEML")
    for name, text in SETTINGS.items():
        (folder / name).write_text(text)


if __name__ == "__main__":
    main()
