"""A catalogue: QuakeML and Nordic files through ObsPy, or tables."""

import io
import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nvclass.data import Source
from nvclass.io.columns import number_text
from nvclass.io.frame_table import Frame
from nvclass.io.options import ReadOptions
from nvclass.io.text import InputFile
from nvclass.seismic.catalog_table import read_event_table
from nvclass.seismic.event import SAME_EVENT_SECONDS, Arrivals, Event, iso
from nvclass.seismic.files import combined, content_of, is_xml, named_by, parse_xml, unreadable
from nvclass.seismic.trace import need_obspy, obspy_warnings
from nvclass.seismic.travel import KM_A_DEGREE
from nvclass.wording import counted, listed

MOST_NOTES = 5
_NORDIC = re.compile(rb" [ \d]{2}\d\d [ \d]{4}.[ \d]{4} [ \d.]{4}[^,;\t\r\n]{59}[1 ]\r?\n")
_PHASES = {"p": re.compile(r"p|P[gnb*1]?|P[GNB]"), "s": re.compile(r"s|S[gnb*1]?|S[GNB]|L[gG]")}


@dataclass(frozen=True)
class Catalog:
    events: list[Event]
    files: list[str]
    source: Source
    notes: list[str]


def _is_bulletin(file: InputFile) -> bool:
    """In a format for events, and so no table."""
    head = file.head(99)
    return is_xml(head) or bool(_NORDIC.match(head))


def read_catalog(given: Path | Frame, read: ReadOptions) -> Catalog:
    need_obspy("a catalogue's waveforms")
    if isinstance(given, Path):
        files = list(map(InputFile, named_by(given)))
        parts = [
            _read_bulletin(file) if _is_bulletin(file) else read_event_table(file, read) for file in files
        ]
    else:
        files, parts = [], [read_event_table(given, read)]
    found = [event for events, _, _ in parts for event in events]
    events, sources = _distinct(found), [source for _, source, _ in parts]
    notes = [note for _, _, said in parts for note in said]
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"There are {len(notes) - MOST_NOTES:,} more such notes on the catalogue."]
    if repeats := len(found) - len(events):
        notes.append(f"Left out {counted(repeats, 'repeat')} of an event that the catalogue has already.")
    picks = sum(math.isfinite(t) for event in events for at in event.arrivals.values() for t in (at.p, at.s))
    summary = f"{counted(len(events), 'event')} with {counted(picks, 'P or S pick')}"
    return Catalog(events, [file.name for file in files], combined(given, sources, Catalogue=summary), notes)


def _distinct(events: list[Event]) -> list[Event]:
    """Each event once, and each with a name of its own, since the name groups its records."""
    kept: dict[str, list[Event]] = {}
    for event in events:
        namesakes = kept.setdefault(event.id, [])
        if not any(abs(event.time - other.time) < SAME_EVENT_SECONDS for other in namesakes):
            namesakes.append(event)
    return [
        event if len(namesakes) == 1 else replace(event, id=f"{event.id} {iso(event.time)}")
        for namesakes in kept.values()
        for event in namesakes
    ]


def _read_bulletin(file: InputFile) -> tuple[list[Event], Source, list[str]]:
    import obspy

    content = content_of(file)
    kind = "Nordic" if not is_xml(content) else "SCML" if b"<seiscomp" in content[:999] else "QuakeML"
    try:
        untyped, types = _without_types(content) if kind == "QuakeML" else (content, {})
        with obspy_warnings() as caught:
            found = obspy.read_events(io.BytesIO(untyped), kind.upper())
    except Exception:
        raise unreadable(file, content, "a catalogue in QuakeML or Nordic format") from None
    events = [_event(event, kind, types.get(str(event.resource_id), event.event_type)) for event in found]
    kept = [event for event in events if event.label != "not existing"]
    # ObsPy passes over a value that it cannot read, and only warns. Of Nordic files it warns of much else.
    complaints = {
        str(w.message).strip(". "): None for w in caught if w.category is UserWarning and kind != "Nordic"
    }
    notes = [f"In {file.name}, ObsPy reports: {listed(list(complaints), 3)}."] if complaints else []
    if withdrawn := len(events) - len(kept):
        notes.append(f"Left out {counted(withdrawn, 'event')} that {file.name} marks as not existing.")
    return kept, Source(file.name, file.sha256, (("Format", kind),)), notes


def _without_types(content: bytes) -> tuple[bytes, dict[str, str]]:
    """ObsPy drops any event whose type is not QuakeML's, such as `quarry`, so the types are taken first."""
    from lxml import etree

    root, types = parse_xml(content), {}
    for element in root.findall("{*}eventParameters/{*}event/{*}type"):
        event = element.getparent()
        types[event.get("publicID")] = (element.text or "").strip().replace("_", " ")
        event.remove(element)
    return etree.tostring(root), types


def _number(value: Any) -> float:
    return math.nan if value is None else float(value)


def _event(event: Any, kind: str, label: str | None) -> Event:
    origin = _preferred(event.origins, event.preferred_origin_id)
    magnitude = _preferred(event.magnitudes, event.preferred_magnitude_id)
    time, latitude, longitude, depth = (
        _number(getattr(origin, name, None)) for name in ("time", "latitude", "longitude", "depth")
    )
    label = "" if label in (None, "null", "not reported") else str(label)
    arrivals = _arrivals(event, origin)
    if kind == "Nordic":  # ObsPy writes NA where the format names no network.
        arrivals = {re.sub(r"^NA\.", ".", station): known for station, known in arrivals.items()}
    carried = {"magnitude": number_text(_number(getattr(magnitude, "mag", None)))}
    name = _name(event, kind) or iso(time)
    return Event(name, time, latitude, longitude, depth / 1000, label, arrivals, carried)


def _preferred(items: list[Any], wanted: Any) -> Any:
    """Not ObsPy's own look-up, which is global and may answer with another file's object."""
    return next((item for item in items if str(item.resource_id) == str(wanted)), items[0] if items else None)


def _name(event: Any, kind: str) -> str:
    """The agency's short name for the event. For Nordic files, ObsPy makes up a random identifier."""
    extra = {name: str(item["value"]).strip() for name, item in getattr(event, "extra", {}).items()}
    if kind == "Nordic":
        return extra.get("nordic_event_id", "")
    if "eventsource" in extra and "eventid" in extra:
        return extra["eventsource"] + extra["eventid"]
    identifier = str(event.resource_id)
    query = re.search(r"(?i)[?&/]e(?:vent|v)_?id=([^&]+)", identifier)
    return query[1] if query else identifier.rstrip("/").rpartition("/")[2]


def _arrivals(event: Any, origin: Any) -> dict[str, Arrivals]:
    """The earliest P and S at each station. Picks that the origin uses come before those that it does not."""
    used = {str(arrival.pick_id): arrival for arrival in getattr(origin, "arrivals", ())}
    stations: dict[str, dict[str, float]] = {}
    picks = [pick for pick in event.picks if pick.time and pick.waveform_id]
    for pick in sorted(picks, key=lambda pick: (str(pick.resource_id) not in used, pick.time)):
        arrival, place = used.get(str(pick.resource_id)), pick.waveform_id
        known = stations.setdefault(f"{place.network_code or ''}.{place.station_code}", {})
        if arrival is not None and arrival.distance is not None:
            known.setdefault("distance_km", KM_A_DEGREE * arrival.distance)
        phase = getattr(arrival, "phase", None) or pick.phase_hint or ""
        for name, form in _PHASES.items():
            if form.fullmatch(phase.strip()) and pick.evaluation_status != "rejected":
                known.setdefault(name, pick.time.timestamp)
    return {station: Arrivals(**known) for station, known in stations.items()}
