"""From a catalogue, an archive and an inventory to a table, on generated events."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

obspy = pytest.importorskip("obspy")
make = pytest.importorskip("patterns.make_observatory")
quakeml = make.quakeml
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
# Its P is before midnight, and its S in the next year.
EVENT = make.Event("ev1", obspy.UTCDateTime("2023-12-31T23:59:50.5"), 60, 10, "earthquake")
PLACES = dict(list(make.PLACES.items())[:2])
P = {f"XX.{code}": EVENT.time + EVENT.distance_km(place) / make.VP for code, place in PLACES.items()}


def stream(event=EVENT, components="ZNE"):
    return make.traces(event, PLACES, np.random.default_rng(0), components)


@pytest.fixture
def measure(run):
    make.write_table([EVENT], Path("events.csv"))
    Path("waves").mkdir()
    stream().write("waves/all", "MSEED")
    return lambda **keys: run(**{"TYPE": "features", "Catalog": "events.csv", "Waveforms": "waves"} | keys)


def values(done):
    names = done.json["data"]["features"]
    return np.array([[record[name] for name in names] for record in done.json["records"]], float)


def column(done, name):
    return [record[name] for record in done.json["records"]]


def skips(done):
    return {
        skip["station"] or skip["file"] or skip["event_id"]: skip["reason"] for skip in done.json["skipped"]
    }


def picked(network="XX", stations=("ALDA", "GONE")):
    """With the phase on the arrival, and a rejected earlier pick."""
    event = make.as_quakeml(EVENT)
    event.event_type = "quarry blast"
    for station in stations:
        for phase, seconds, status in (("Pg", 5.5, None), ("Sg", 9.5, None), ("P", 3, "rejected")):
            place = quakeml.WaveformStreamID(network, station, "", "HHZ")
            pick = quakeml.Pick(time=EVENT.time + seconds, waveform_id=place, evaluation_status=status)
            event.picks.append(pick)
            event.origins[0].arrivals.append(quakeml.Arrival(pick_id=pick.resource_id, phase=phase))
    return event


def test_an_origin_time_is_enough(measure):
    done = measure()
    assert column(done, "station") == list(P) and column(done, "components") == [3, 3]
    assert set(column(done, "p_pick")) == {"automatic"} and set(column(done, "s_pick")) == {"origin time"}
    for time, true in zip(column(done, "p_time"), P.values(), strict=True):
        assert abs(obspy.UTCDateTime(time) - true) < 0.1
    assert "from 2 stations (XX.ALDA, XX.BRIM)" in done.report and "1-2, 2-4, 4-8, 8-16 Hz" in done.report


def test_names_layout_format_and_gain_change_nothing(measure):
    expected = values(measure())
    make.add_to_sds(stream(), Path("sds"))
    assert len(list(Path("sds").glob("202[34]/*/*/*/*"))) == 12
    Path("mixed/deep").mkdir(parents=True)
    Path("mixed/README").write_text("Not a waveform.")
    for number, path in enumerate(sorted(Path("sds").glob("*/*/*/*/*"))):
        shutil.copy(path, f"mixed/deep/[{-number}]")
    Path("sac").mkdir()
    for number, trace in enumerate(stream()):
        trace.data = trace.data * 1e-9
        trace.write(f"sac/{number}.sac", "SAC")
    for place in ("sds", "mixed", "sac/*.sac"):
        assert values(measure(Waveforms=place)) == approx(expected, rel=1e-4, abs=1e-5)


def test_a_day_file_is_searched_even_if_data_came_late(measure):
    event = replace(EVENT, time=EVENT.time - 7200)
    make.write_table([event], Path("events.csv"))
    cut = stream(event, "Z")[0]
    cut.write("waves/all", "MSEED")
    expected = values(measure())
    others = [cut.copy() for _ in range(20)]
    for hour, other in enumerate(others):
        other.stats.starttime -= 3600 * (20 - hour)
    for order in ([*others, cut], [*others[:10], *others[11:], cut, others[10]]):
        obspy.Stream(order).write("waves/all", "MSEED", reclen=512)
        assert values(measure()).tolist() == expected.tolist()


def test_the_catalogues_picks_come_first(measure):
    obspy.Catalog([picked()]).write("events.xml", "QUAKEML")
    done = measure(Catalog="events.xml")
    assert column(done, "p_pick") == ["catalogue", "automatic"]
    first = done.json["records"][0]
    assert (first["p_time"], first["s_time"]) == ("2023-12-31T23:59:56.000Z", "2024-01-01T00:00:00.000Z")
    assert (first["event_id"], first["class"]) == ("ev1", "quarry blast")
    assert skips(done) == {"XX.GONE": "the catalogue has a pick, but there is no trace"}
    obspy.Catalog([picked("YY")]).write("events.xml", "QUAKEML")
    assert column(measure(Catalog="events.xml"), "p_pick") == ["automatic"] * 2


def test_a_type_that_quakeml_lacks_is_kept_and_a_withdrawn_event_is_not(measure):
    withdrawn = make.as_quakeml(replace(EVENT, name="gone"))
    withdrawn.event_type = "not existing"
    obspy.Catalog([picked(), withdrawn, picked()]).write("events.xml", "QUAKEML")
    Path("events.xml").write_text(Path("events.xml").read_text().replace("quarry blast", "quarry"))
    done = measure(Catalog="events.xml")
    assert column(done, "class") == ["quarry"] * 2
    assert "1 event that events.xml marks as not existing" in done.report and "1 repeat" in done.report


@pytest.mark.filterwarnings("ignore")
def test_nordic(measure):
    event = picked()
    event.picks = event.picks[:2]
    event.picks[0].phase_hint, event.picks[1].phase_hint = "P", "S"
    obspy.Catalog([event]).write("select.out", "NORDIC")
    first, again = (measure(Catalog="select.out").json["records"][0] for _ in range(2))
    assert first == again and (first["p_pick"], first["p_time"]) == ("catalogue", "2023-12-31T23:59:56.000Z")


@pytest.mark.parametrize(
    "text",
    [
        'time,latitude,longitude,depth,mag,id,place,type\n'
        '2023-12-31T23:59:50.500Z,60,10,-0.5,1,ev1,"A, B",quarry blast',
        "#EventID|Time|Latitude|Longitude|Depth/km|EventType\n"
        "ev1|2023-12-31T23:59:50.5|60|10|-0.5|quarry blast",
        "Event;Date;Time;Lat;Lon;Depth (km);Class\nev1;31.12.2023;23:59:50,5;60;10;-0,5;quarry blast",
        "evid,year,month,day,hour,min,sec,lat,lon,depth,label\n"
        "ev1,2023,12,31,23,59,50.5,60,10,-0.5,quarry blast",
    ],
)  # fmt: skip
def test_tables_of_events(measure, text):
    Path("events.csv").write_text(text + "\n")
    first = measure().json["records"][0]
    found = [first[name] for name in ("event_id", "origin_time", "latitude", "depth_km", "class")]
    assert found == ["ev1", "2023-12-31T23:59:50.500Z", "60", "-0.5", "quarry blast"]


def test_the_inventory_gives_distances_and_responses_to_its_own_stations_only(measure):
    make.inventory({"ALDA": PLACES["ALDA"]}).write("stations.xml", "STATIONXML")
    other = make.inventory(PLACES)
    other[0].code = "YY"
    other.write("stations_other.xml", "STATIONXML")
    done = measure(Inventory="stations*.xml")
    assert column(done, "distance_km") == [approx(EVENT.distance_km(PLACES["ALDA"]), rel=0.005), None]
    assert column(done, "response") == ["corrected", "not corrected"]
    assert 10 ** column(done, "log_distance")[1] == approx(EVENT.distance_km(PLACES["BRIM"]), rel=0.03)
    assert (
        "no response for XX.BRIM..HHZ"
        in skips(measure(Inventory="stations.xml", Response="required"))["XX.BRIM"]
    )
    Path("stations_other.xml").unlink()
    make.inventory(PLACES).write("stations.xml", "STATIONXML")
    assert skips(measure(Inventory="stations.xml", MaxDistance=40)) == {
        "XX.BRIM": "the station is beyond MaxDistance"
    }


def test_each_station_gives_one_record_from_its_best_instrument(measure):
    traces = stream(components="Z")
    for channel, rate in (("HNZ", 50), ("LHZ", 1), ("HDF", 50), ("HNE", 50)):
        for trace in traces[:2].copy():
            trace.stats.channel, trace.stats.sampling_rate = channel, rate
            traces += trace
    traces[1].data = traces[1].data.clip(-100, 100)
    traces.write("waves/all", "MSEED")
    assert column(measure(), "channel") == ["XX.ALDA..HHZ", "XX.BRIM..HNZ"]


def test_faults_skip_a_record_and_not_the_run(measure):
    make.write_table([EVENT, replace(EVENT, name="late", time=EVENT.time + 9999)], Path("events.csv"))
    quiet, broken = stream(components="Z")
    quiet.stats.station, quiet.data = "HUSH", np.random.default_rng(1).integers(-50, 50, 5000, np.int32)
    quiet.write("waves/quiet", "MSEED")
    broken.stats.station = "BROK"
    broken.write("waves/broken", "MSEED", reclen=512)
    content = bytearray(Path("waves/broken").read_bytes())
    content[200] ^= 1
    Path("waves/broken").write_bytes(content)
    Path("waves/new").write_bytes(b"MS\x03" + bytes(99))
    done = measure()
    found = skips(done)
    assert column(done, "station") == list(P) and "miniSEED 3" in done.report
    assert (
        "no onset" in found["XX.HUSH"] and "damaged" in found["waves/broken"] and "no trace" in found["late"]
    )


def test_a_silent_event_does_not_borrow_the_next_ones_signal(measure):
    make.write_table([replace(EVENT, name="early", time=EVENT.time - 7), EVENT], Path("events.csv"))
    assert set(column(measure(), "event_id")) == {"ev1"}


@pytest.mark.parametrize(
    ("keys", "content", "message"),
    [
        ({"Catalog": "bad"}, "<?xml version='1.0'?>\n<quakeml>\n<event", "bad, line 3: The XML is damaged"),
        ({"Catalog": "bad"}, "<html></html>", "not a catalogue in QuakeML"),
        ({"Catalog": "bad"}, "name,size\na,1\n", "column named origin_time"),
        ({"Catalog": "bad"}, "id,time\na,2024-01-01 00:00:00\nb,soon\n", "line 3: Column origin_time"),
        ({"Catalog": "bad"}, "id,time\na,01/02/2024 00:00:00\n", "which is the day"),
        ({"Catalog": "bad"}, "id,time,lat\na,2024-01-01 00:00:00,120\n", "latitude is 120"),
        ({"Inventory": "bad"}, "<FDSNStationXML>\n<Network", "bad, line 2: The XML is damaged"),
        ({"Inventory": "bad"}, "hello", "is not station metadata"),
        ({"WaveformIndex": "bad"}, "file\na\n", "both set"),
        ({"ResultFile": "waves/all"}, "", "would overwrite the input"),
    ],
)  # fmt: skip
def test_refusals(measure, keys, content, message):
    Path("bad").write_text(content)
    done = measure(**keys)
    assert done.status == 2 and message in " ".join(done.stderr.split())


def test_other_rows_settle_the_order_of_day_and_month(measure):
    Path("events.csv").write_text("id,time\na,31/12/2023 23:59:50.5\nb,01/02/2024 00:00:00\n")
    assert "2024-02-01T00:00:00" in skips(measure())["b"]


def test_real_picks_are_found_again(run, shared):
    folder = shared / "data/observatory/baker"
    keys = {"TYPE": "features", "Waveforms": folder / "waveforms"}
    analysts = run(Catalog=folder / "events", **keys).json["records"]
    origins = {f"{record['event_id']},{record['origin_time']}\n" for record in analysts}
    assert len(origins) >= 16
    Path("events.csv").write_text("event_id,time\n" + "".join(sorted(origins)))
    found = {
        (r["event_id"], r["station"]): r["p_time"] for r in run(Catalog="events.csv", **keys).json["records"]
    }
    picks = {(r["event_id"], r["station"]): r["p_time"] for r in analysts if r["p_pick"] == "catalogue"}
    misses = [
        abs(obspy.UTCDateTime(found[key]) - obspy.UTCDateTime(picks[key])) for key in picks if key in found
    ]
    assert len(misses) >= 0.7 * len(picks) and np.mean(np.less_equal(misses, 0.2)) >= 0.8


def test_a_real_regional_record_has_three_components(run, shared):
    Path("events.csv").write_text("event_id,time\nnk,2016-01-06T01:30:01\n")
    done = run(TYPE="features", Catalog="events.csv", Waveforms=shared / "data/observatory/regional")
    (record,) = done.json["records"]
    assert (record["components"], record["distance_km"]) == (3, approx(371.2, abs=0.1))
    assert record["hv_log_ps_4_8hz"] is not None and record["hv_log_ps_8_16hz"] is None
