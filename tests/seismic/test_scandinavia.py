"""The tutorial's real example, against figures computed without nvclass."""

import csv
from pathlib import Path

import numpy as np
from pytest import approx

ROOT = Path(__file__).parents[2]


def committed():
    rows = {}
    for name in ("scandinavia.csv", "novaya_zemlya.csv"):
        lines = [line for line in (ROOT / "patterns" / name).read_text().splitlines() if line[0] != "#"]
        rows |= {row["event_id"]: row for row in csv.DictReader(lines)}
    return rows


def test_published_amplitudes():
    rows = committed()
    found = [float(rows[event][name]) for event in ("EQ1", "EX1", "NZ") for name in ("log_p", "log_s")]
    assert found == approx([0.3479, 1.1061, 0.6911, 1.0205, 0.8052, 0.8731], abs=5e-5)


def test_the_committed_tables_are_what_the_waveforms_give(run, shared):
    rows = committed()
    lines = [f"{shared}/data/waveforms/eqexp.csv,{event},40,0,25.6\n" for event in rows]
    Path("index.csv").write_text("file,column,sampling_hz,p_s,s_s\n" + "".join(lines))
    made = run(TYPE="features", WaveformIndex="index.csv", PWindow=25.6, SWindow=25.6).json
    names = ["log_p", "log_s", *(name for name in made["data"]["features"] if name != "log_distance")]
    expected = np.array([[float(row[name]) for name in names] for row in rows.values()])
    assert np.array([[record[name] for name in names] for record in made["records"]]) == approx(
        expected, rel=1e-5
    )


def test_no_errors_and_the_verdict(cli):
    def example(name):
        return cli("run", ROOT / "configs" / name, "--set", "ReportFName=report.txt", "--json", "-").json

    checked = example("scandinavia.inp")
    assert (checked["errors"], checked["data"]["rows"]) == (0, 16)
    (verdict,) = example("novaya_zemlya.inp")["predictions"]
    assert (verdict["id"], verdict["predicted"]) == ("NZ", "explosion")
    assert verdict["probability"]["explosion"] == approx(0.96, abs=0.005)
