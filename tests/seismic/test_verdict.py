"""From a trained model and a catalogue to a line an event."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import nvclass
from nvclass.io.model import load_model

obspy = pytest.importorskip("obspy")
make = pytest.importorskip("patterns.make_observatory")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The tutorial's steps, with other bands and windows."""
    folder = tmp_path_factory.mktemp("observatory")
    make.main(folder, count=14)
    nvclass.run(folder / "features.inp", Bands="2-6, 6-12", PWindow=3, ReportFName=folder / "features.txt")
    nvclass.run(folder / "train.inp")
    return folder


@pytest.fixture
def predict(cli, site):
    def call(events, waveforms=site / "archive", **more):
        done = cli("predict", site / "model.npz", events, "--set", f"Waveforms={waveforms}", **more)
        assert done.status == 0, done.stderr
        return list(csv.DictReader(done.stdout.splitlines()))

    return call


def test_a_new_event_gets_one_line(predict, site):
    (line,) = predict(site / "new_event.xml")
    assert list(line)[:5] == [
        "event_id",
        "predicted",
        "probability_earthquake",
        "probability_explosion",
        "stations",
    ]
    assert (line["event_id"], line["predicted"], line["stations"]) == ("ev015", "earthquake", "4")
    assert line["station_codes"] == "XX.ALDA XX.BRIM XX.CORV XX.DUNE"
    assert predict("-", stdin=(site / "new_event.xml").read_bytes()) == [line]


def test_the_catalogue_gives_what_its_table_gives(predict, run, site):
    Path("some.csv").write_text("".join((site / "events.csv").read_text().splitlines(True)[:4]))
    from_table = run(TYPE="1_1", NetworkFile=site / "model.npz", TestVector=site / "features.csv").json
    expected = [event["probability"]["explosion"] for event in from_table["events"]["predictions"][:3]]
    assert [float(line["probability_explosion"]) for line in predict("some.csv")] == approx(
        expected, abs=1e-9
    )


def test_a_data_frame_may_be_the_catalogue(site):
    frame = pytest.importorskip("pandas").read_csv(site / "events.csv", parse_dates=["origin_time"], nrows=2)
    done = nvclass.run(
        TYPE="1_1", NetworkFile=site / "model.npz", TestVector=frame, Waveforms=site / "archive"
    )
    assert [event["predicted"] for event in done["events"]["predictions"]] == list(frame["class"])


def test_neither_amplitudes_nor_the_catalogues_columns_are_features(site):
    names = {feature.name for feature in load_model(site / "model.npz").layout.features}
    assert {"log_ps_2_6hz", "hv_log_ps_6_12hz", "log_distance"} <= names
    assert not names & {"log_p", "log_s", "snr_p", "latitude", "longitude", "components", "distance_km"}


def test_gain_changes_no_call_and_noise_gets_none(predict, site):
    rng = np.random.default_rng(5)
    *events, silent, absent = make.events(4, rng)
    make.write_table([events[0], silent, absent, events[1]], Path("new.csv"))
    stream = sum((make.traces(event, make.PLACES, rng) for event in events), obspy.Stream())
    for trace in make.traces(silent, make.PLACES, rng):
        trace.data = rng.integers(-99, 99, len(trace), np.int32)
        stream += trace
    stream.write("counts", "MSEED")
    for trace in stream:
        trace.data = trace.data * 1e-9
    stream.write("metres", "MSEED", encoding="FLOAT64")
    counts, metres = predict("new.csv", "counts"), predict("new.csv", "metres")
    assert [line["predicted"] for line in counts] == [
        "earthquake",
        "indeterminate",
        "indeterminate",
        "explosion",
    ]
    assert [line["stations"] for line in counts] == ["4", "0", "0", "4"]
    assert "above the noise" in counts[1]["reason"] and "no trace" in counts[2]["reason"]
    assert metres == counts


def test_no_trace_and_no_event_are_no_errors(predict):
    Path("old.csv").write_text("event_id,time\nold,1999-01-01T00:00:00\n")
    assert [(line["event_id"], line["predicted"]) for line in predict("old.csv")] == [
        ("old", "indeterminate")
    ]
    obspy.Catalog().write("none.xml", "QUAKEML")
    Path("incoming").mkdir()
    assert predict("none.xml") == predict("incoming") == []


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"PWindow": 5}, "measured with PWindow=5, but the model's with PWindow=3"),
        ({"Response": "none"}, "corrected"),
    ],
)
def test_features_measured_another_way_are_refused(run, site, keys, message):
    files = {
        "Catalog": site / "new_event.xml",
        "Waveforms": site / "archive",
        "Inventory": site / "stations.xml",
    }
    assert (
        run(
            TYPE="features", ResultFile="new.csv", **files | {"Bands": "2-6, 6-12", "PWindow": 3} | keys
        ).status
        == 0
    )
    for done in (
        run(TYPE="1_1", NetworkFile=site / "model.npz", TestVector="new.csv"),
        run(TYPE="1_2", Method="lda", PatternFile=site / "features.csv", TestVector="new.csv"),
    ):
        assert done.status == 2 and message in " ".join(done.stderr.split())


def test_a_table_that_mixes_two_ways_of_measuring_is_refused(run, site):
    Path("both.csv").write_text((site / "features.csv").read_text().replace("PWindow=3", "PWindow=4", 5))
    assert (
        "PWindow=4, and others with PWindow=3" in run(TYPE="2_2", Method="lda", PatternFile="both.csv").stderr
    )


def test_the_models_inventory_must_be_found_or_named(cli, site):
    arguments = "predict", site / "model.npz", site / "new_event.xml", "--set", f"Waveforms={site}/archive"
    expected = cli(*arguments).stdout
    shutil.move(site / "stations.xml", "moved.xml")
    try:
        assert "Name the station metadata in Inventory=" in " ".join(cli(*arguments).stderr.split())
        assert cli(*arguments, "--set", "Inventory=moved.xml").stdout == expected
    finally:
        shutil.move("moved.xml", site / "stations.xml")
    assert "Waveforms=" in cli(*arguments[:3]).stderr


def test_validation_counts_events_and_says_how_they_were_measured(run, site):
    done = run(
        TYPE="2_2", Method="lda", Features="log_ps_2_6hz, log_ps_6_12hz", PatternFile=site / "features.csv"
    )
    assert len(done.json["events"]["predictions"]) == 14 and done.json["events"]["auc"] > 0.9
    assert "The bands were 2-6, 6-12 Hz. The P window was 3 s" in done.report
