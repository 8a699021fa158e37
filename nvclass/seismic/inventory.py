"""Station metadata: where each channel was at a time, and how it responded."""

import io
import math
import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nvclass.data import Source
from nvclass.errors import SettingError
from nvclass.io.text import InputFile
from nvclass.seismic.files import combined, content_of, named_by, unreadable
from nvclass.seismic.response import SensorResponse, from_obspy
from nvclass.seismic.trace import need_obspy, obspy_warnings
from nvclass.wording import counted


@dataclass(frozen=True)
class Epoch:
    """A channel, or a whole station, over a stretch of time."""

    id: str = ""  # Network.station, and .location.channel for a channel.
    start: float = -math.inf
    end: float = math.inf
    latitude: float = math.nan
    longitude: float = math.nan
    dip: float = math.nan
    response: SensorResponse | None = None


@dataclass(frozen=True)
class Inventory:
    epochs: dict[str, list[Epoch]] = field(default_factory=dict)  # By station code.
    source: Source | None = None
    path: str = ""  # As it can be found from any folder.
    files: tuple[str, ...] = ()

    def find(self, channel_id: str, time: float) -> Epoch:
        """That very channel, or else its station's place, or else nothing."""
        network, station, *rest = channel_id.split(".")
        current = [epoch for epoch in self.epochs.get(station, ()) if epoch.start <= time <= epoch.end]
        networks = {epoch.id.partition(".")[0] for epoch in current}
        if network not in networks and len(networks) == 1 and "" in (network, *networks):
            (network,) = networks  # Older formats name no network.
        for name in (".".join([network, station, *rest]), f"{network}.{station}"):
            if found := [epoch for epoch in current if epoch.id == name]:
                return max(found, key=lambda epoch: (epoch.response is not None, epoch.start))
        return Epoch()


def read_inventory(path: Path) -> Inventory:
    need_obspy("an inventory")
    files, epochs = list(map(InputFile, named_by(path))), defaultdict(list)
    if not files:
        raise SettingError("Inventory", f"Inventory names {path}, which holds no file.", "Check its name.")
    for file in files:
        for network in _networks(file):
            for station in network:
                name = f"{network.code}.{station.code}"
                epochs[station.code].append(_epoch(name, station))
                for channel in station:
                    channel_id = f"{name}.{channel.location_code.strip('- ')}.{channel.code}"
                    epochs[station.code].append(_epoch(channel_id, channel))
    responses = {epoch.id for found in epochs.values() for epoch in found if epoch.response}
    found = f"{counted(len(epochs), 'station')}, and responses for {counted(len(responses), 'channel')}"
    source = combined(path, [Source(file.name, file.sha256) for file in files], Inventory=found)
    return Inventory(dict(epochs), source, os.path.abspath(path), tuple(file.name for file in files))


def _networks(file: InputFile) -> Any:
    import obspy

    content = content_of(file)
    try:
        with obspy_warnings():
            return obspy.read_inventory(io.BytesIO(content))
    except Exception:
        raise unreadable(
            file, content, "station metadata, such as StationXML, dataless SEED or RESP"
        ) from None


def _epoch(name: str, node: Any) -> Epoch:
    start = node.start_date.timestamp if node.start_date else -math.inf
    end = node.end_date.timestamp if node.end_date else math.inf
    place = float(node.latitude), float(node.longitude)
    latitude, longitude = place if any(place) else (math.nan, math.nan)  # RESP files give no place.
    dip = math.nan if getattr(node, "dip", None) is None else float(node.dip)
    return Epoch(name, start, end, latitude, longitude, dip, from_obspy(getattr(node, "response", None)))
