"""TYPE=features through the command, on files of each kind."""

import csv
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from nvclass.seismic import batch

obspy = pytest.importorskip("obspy")
SACTrace = pytest.importorskip("obspy.io.sac").SACTrace
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
START = obspy.UTCDateTime("2021-03-04T05:06:07.25")


def trace(seed=0, channel="BHZ", station="ABC", **codes):
    """P at 12 s and S at 20 s."""
    size = np.repeat([10, 300, 1000], [480, 320, 800])
    samples = (size * np.random.default_rng(seed).normal(size=1600)).astype(np.int32)
    return obspy.Trace(
        samples, {"sampling_rate": 40, "starttime": START, "station": station, "channel": channel, **codes}
    )


@pytest.fixture
def measure(run):
    trace().write("a.mseed", "MSEED", reclen=512)

    def call(index, **keys):
        Path("index.csv").write_text(index.replace(" / ", "\n") + "\n")
        return run(**{"TYPE": "features", "WaveformIndex": "index.csv", "ResultFile": "out.csv"} | keys)

    return call


def values(done):
    found = done.json
    return [
        [record[name] for name in ("log_p", "log_s", *found["data"]["features"], "snr_p")]
        for record in found["records"]
    ]


@pytest.fixture
def expected(measure):
    return values(measure("file,p_s,s_s / a.mseed,12,20"))[0]


def test_three_formats_give_one_answer(measure, expected):
    trace().write("a.sac", "SAC")
    trace().write("big endian", "SAC", byteorder=">")
    np.savetxt("a.txt", trace().data, "%d")
    done = measure("file,p_s,s_s,sampling_hz / a.sac,12,20, / big endian,12,20, / a.txt,12,20,40")
    assert values(done) == [expected] * 3
    assert expected[0] == approx(np.log10(np.ptp(trace().data[480:768])))


@pytest.mark.parametrize(
    "header",
    [{"a": 7, "t0": 15}, {"t1": 7, "kt1": "Pg", "t2": 15, "kt2": "Sg", "t0": 9, "kt0": "PmP"},
     {"a": 7, "ka": "IPU0", "t0": 15, "kt0": "ES 2"}, {"a": 7, "t1": 15, "kt1": "Lg"},
     {"a": 7, "t0": 15, "t1": 4, "kt1": "P", "t2": 12.5, "kt2": "S"},
     {"a": 7, "t0": 7.5, "t2": 15, "kt2": "S"}],
)  # fmt: skip
def test_picks_from_sac_headers_count_from_the_reference_time(measure, expected, header):
    SACTrace(data=trace().data.astype("f4"), delta=0.025, b=-5, **header).write("a.sac")
    assert values(measure("file / a.sac")) == [expected]
    assert values(measure("file,p_s / a.sac,13")) != [expected]


@pytest.mark.parametrize(
    "form",
    [
        "2021-03-04T05:06:{}Z", "2021-03-04 05:06:{}", "2021/03/04 5:06:{} UTC", "04.03.2021 05:06:{}",
        "3/4/2021 5:06:{} AM", "4/3/21 05:06:{}", "2021-03-04T07:36:{}+02:30", "2021-03-03 11:06:{} PM -0600",
        "20210304T0506{}", "4-Mar-2021 05:06:{}", '"March 4, 2021 05:06:{}"', "2021.063 05:06:{}",
    ],
)  # fmt: skip
def test_timestamps(measure, expected, form):
    done = measure(f"File,P Time,S-TIME / a.mseed,{form.format(19.25)},{form.format(27.25)}")
    assert values(done) == [expected]


def test_index_in_a_workbook(measure, expected):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["file", "p_time", "s_time"])
    book.active.append(["a.mseed", (START + 12).datetime, (START + 20).datetime])
    book.save("index.xlsx")
    assert values(measure("", WaveformIndex="index.xlsx")) == [expected]


def test_timestamps_on_plain_samples_count_from_start_time(measure, expected):
    np.savetxt("a.txt", trace().data, "%d")
    picks = f"a.txt,40,{START + 12},{START + 20}"
    done = measure(f"file,sampling_hz,p_time,s_time,start_time / {picks},{START} / {picks},")
    assert values(done) == [expected] and "start_time" in done.json["skipped"][0]["reason"]


@pytest.mark.parametrize(
    ("index", "keys", "message"),
    [
        ("name,p_s / a.mseed,12", {}, "column named file"),
        ("file,p_s,s_s / a.mseed,12,20 / a.mseed,soon,20", {}, "line 3: Column 'p_s' holds 'soon'"),
        ("file,p_time,s_s / a.mseed,3/4/2021 5:06,20", {}, "not a date with a time to the second"),
        ("file,p_time,s_s / a.mseed,2021-03-04 05:06:19 PST,20", {}, "in UTC"),
        ("file,p_s,P_S / a.mseed,12,13", {}, "both stand for p_s"),
        ("file,p_s,s_s,sampling_hz / a.mseed,12,20,0", {}, "sampling rate is 0"),
        (
            "file,p_s,s_s / b.mseed,12,20",
            {},
            "No record could be measured. For b.mseed, there is no such file",
        ),
        ("file,p_s,s_s / a.mseed,12,20", {"SpectralSplit": 30}, "outside Bands"),
        ("file,p_s,s_s / a.mseed,12,20", {"ResultFile": "a.mseed"}, "would overwrite the input"),
    ],
)
def test_refusals(measure, index, keys, message):
    before = Path("a.mseed").read_bytes()
    done = measure(index, **keys)
    assert done.status == 2 and message in " ".join(done.stderr.split())
    assert Path("a.mseed").read_bytes() == before


def test_bad_files_are_listed_and_the_rest_measured(measure, expected):
    whole = Path("a.mseed").read_bytes()
    trace().write("a.sac", "SAC")
    contents = {
        "short.mseed": whole[:100],
        "flipped.mseed": whole[:200] + bytes([whole[200] ^ 1]) + whole[201:],
        "short.sac": Path("a.sac").read_bytes()[:999],
        "empty": b"",
        "pickled.mseed": pickle.dumps(obspy.Stream([trace()])),
        "two.csv": b"t,x\n0,1\n1,2\n",
        "word.txt": b"1\n2\noops\n4\n5\n6\n",
        "blank.txt": b"1\n2\n\n4\n5\n6\n",
    }
    for name, content in contents.items():
        Path(name).write_bytes(content)
    Path("odd[1]*.mseed").write_bytes(whole)
    bad = [*contents, "*.mseed", ".", "absent"]
    done = measure(
        "file,p_s,s_s,sampling_hz / " + " / ".join(f"{n},12,20,40" for n in [*bad, "odd[1]*.mseed"])
    )
    assert values(done) == [expected]
    reasons = {skip["file"]: skip["reason"] for skip in done.json["skipped"]}
    assert list(reasons) == bad
    assert "integrity" in reasons["flipped.mseed"] and "no such file" in reasons["*.mseed"]
    assert "line 3" in reasons["word.txt"] and "line 3 is blank" in reasons["blank.txt"]
    assert all(name in done.report for name in bad)


def test_channels_of_a_file_with_many(measure, expected):
    obspy.Stream([trace(1, "BHE"), trace(0, "BHZ"), trace(2, "BHN")]).write("three.mseed", "MSEED")
    obspy.Stream([trace(1), trace(0, station="XYZ")]).write("two.mseed", "MSEED")
    rows = ["three.mseed,,", "two.mseed,xyz,", "three.mseed,,bhe", "two.mseed,,", "three.mseed,,HHZ"]
    done = measure("file,station,channel,p_s,s_s / " + " / ".join(f"{row},12,20" for row in rows))
    assert [row[:6] == expected[:6] for row in values(done)] == [True, True, False]
    assert [record["components"] for record in done.json["records"]] == [3, 1, 1]
    assert [skip["row"] for skip in done.json["skipped"]] == [4, 5]


def test_an_index_never_borrows_another_stations_trace(measure, expected):
    trace(network="XX").write("a.mseed", "MSEED")
    stations = ["abc", "XX.ABC", "BBB", "YY.ABC", "AB"]
    done = measure("file,station,p_s,s_s / " + " / ".join(f"a.mseed,{name},12,20" for name in stations))
    assert values(done) == [expected] * 2
    assert done.json["skipped"][0]["reason"] == "the index names BBB, but the file holds XX.ABC..BHZ"


def test_the_location_chooses_the_sensor(measure, expected):
    obspy.Stream([trace(1, location="00"), trace(0, location="10"), trace(2)]).write("a.mseed", "MSEED")
    done = measure(
        "file,location,p_s,s_s / " + " / ".join(f"a.mseed,{c},12,20" for c in ("10", "0", "--", "20", ""))
    )
    assert [record["channel"] for record in done.json["records"]] == [
        ".ABC.10.BHZ",
        ".ABC.00.BHZ",
        ".ABC..BHZ",
    ]
    assert values(done)[0] == expected and len(done.json["skipped"]) == 2


def test_an_accelerometer_is_named_and_measured_as_velocity(measure):
    velocity = measure("file,p_s,s_s / a.mseed,12,20").json["records"][0]
    acceleration = trace(channel="HNZ")
    spectrum = np.fft.rfft(acceleration.data) * 2j * np.pi * np.fft.rfftfreq(1600, 1 / 40)
    acceleration.data = np.fft.irfft(spectrum).astype(np.int32)
    obspy.Stream([*(trace(n, f"HH{n}") for n in (1, 2, 3)), acceleration]).write("a.mseed", "MSEED")
    (record,) = measure("file,p_s,s_s / a.mseed,12,20").json["records"]
    assert (record["channel"], record["remarks"]) == (
        ".ABC..HNZ",
        ["HNZ is acceleration, converted to velocity"],
    )
    assert record["s_centroid_hz"] == approx(velocity["s_centroid_hz"], rel=0.02)
    assert "on HNZ, the P window holds no signal" in measure("file,p_s,s_s / a.mseed,5,10").stderr


def test_sac_version_7_and_its_exact_times(measure):
    SACTrace(data=trace().data.astype("f4"), delta=0.025, b=1e7, a=1e7, t0=1e7).write(
        "a.sac", byteorder="big"
    )
    content = bytearray(Path("a.sac").read_bytes())
    content[304:308] = (7).to_bytes(4, "big")
    footer = np.full(22, -12345, ">f8")
    footer[[0, 1, 4, 5]] = 0.025, 1e7, 1e7 + 12.25, 1e7 + 20.25  # Beyond single precision.
    Path("a.sac").write_bytes(content + footer.tobytes())
    assert values(measure("file / a.sac")) == values(measure("file,p_s,s_s / a.mseed,12.25,20.25"))


@pytest.mark.parametrize("rate", [128, 100 / 3])
def test_hours_of_sac_keep_their_rate(measure, rate):
    short = trace().data.astype("f4")
    before = round(21600 * rate / 100) * 100
    SACTrace(data=short, delta=1 / rate).write("short.sac")
    SACTrace(data=np.concatenate([np.zeros(before, "f4"), short]), delta=1 / rate).write("long.sac")
    rows = [
        f"{name}.sac,{(n + 480) / rate},{(n + 800) / rate}" for name, n in (("short", 0), ("long", before))
    ]
    first, second = values(measure("file,p_s,s_s / " + " / ".join(rows), NoiseWindow=3))
    assert first == second


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_drifting_clock_does_not_move_picks(measure, expected, shuffled):
    """Each piece starts 5 ms late, which is too little for a gap. By the end that is 1.5 s."""
    pieces = [trace(1) for _ in range(300)] + [trace()]
    for number, piece in enumerate(pieces):
        piece.stats.starttime = START + (number - 300) * 40.005
    obspy.Stream(pieces[:150] + pieces[:149:-1] if shuffled else pieces).write(
        "long.mseed", "MSEED", reclen=512
    )
    assert values(measure(f"file,p_time,s_time / long.mseed,{START + 12},{START + 20}")) == [expected]


def test_miniseed_3_is_refused_by_name(measure):
    Path("a.mseed").write_bytes(b"MS\x03\x04" + bytes(range(200)))
    assert "miniSEED 3" in measure("file,p_s,s_s / a.mseed,12,20").stderr


def test_missing_picks_are_made_and_say_so(measure):
    rows = ["a.mseed,12,,1,", "a.mseed,12,,,65.6", "a.mseed,12,,-40,65.6", "a.mseed,,,1,", "a.mseed,,20,,"]
    done = measure("file,p_s,s_s,origin_s,distance_km / " + " / ".join(rows)).json
    found = [[record[name] for name in ("p_pick", "s_pick", "p_s", "s_s")] for record in done["records"]]
    assert found == [
        ["index", "origin time", 12, approx(1 + 11 * 3**0.5, abs=1e-3)],
        ["index", "distance", 12, approx(20)],
        ["index", "distance", 12, approx(20)],  # No P takes 52 s over that distance.
        ["automatic", "origin time", approx(12, abs=0.08), approx(20.05, abs=0.15)],
    ]
    assert done["skipped"][0]["reason"] == "there is no P pick"


def test_a_gap_in_miniseed_empties_only_its_window(measure, expected):
    obspy.Stream([trace().slice(None, START + 14), trace().slice(START + 15)]).write("gap.mseed", "MSEED")
    record = measure("file,p_s,s_s / gap.mseed,12,20").json["records"][0]
    assert record["log_p"] is None and record["log_s"] == expected[1]
    assert record["remarks"] == ["the P window has a gap"]


def test_without_obspy_the_message_says_how_to_get_it(measure, monkeypatch):
    monkeypatch.setitem(sys.modules, "obspy", None)
    assert ".[seismic]" in measure("file,p_s,s_s / a.mseed,12,20").stderr


def test_the_table_is_a_pattern_file(measure, run, monkeypatch):
    rows = []
    for seed in range(12):
        trace(seed, station=f"S{seed % 2}").write(f"{seed}.mseed", "MSEED")
        rows.append(f"{seed}.mseed,12,20,00{seed // 2},{50 + seed},{'eq' if seed < 6 else 'ex'},{seed}")
    index = "file,p_s,s_s,event_id,distance_km,class,depth / " + " / ".join(rows)
    made, table = measure(index, Workers=1).json, Path("out.csv").read_text()
    assert [row["event_id"] for row in csv.DictReader(table.splitlines())][:3] == ["000", "000", "001"]
    assert [row["depth"] for row in csv.DictReader(table.splitlines())] == list(map(str, range(12)))
    monkeypatch.setattr(batch, "FILES_A_BLOCK", 1)
    measure(index, Workers=3)
    assert Path("out.csv").read_text() == table
    used = run(TYPE="2_2", PatternFile="out.csv", Method="lda").json
    assert used["data"]["features"] == made["data"]["features"] and used["data"]["classes"] == ["eq", "ex"]


def test_check_names_absent_files(measure, cli):
    measure("file,p_s,s_s / a.mseed,12,20 / b.mseed,12,20")
    assert "having no file: b.mseed" in " ".join(cli("check", "job.inp").stdout.split())


def test_plots(measure):
    assert measure("file,p_s,s_s / a.mseed,12,20 / a.mseed,0,39", Bands="2-8", PlotFolder="plots").status == 0
    names = {path.stem for path in Path("plots").iterdir()}
    assert names == {"ps_distance_2_8hz", "waveform_1", "waveform_2"}


def test_real_traces_as_miniseed_and_as_sac(measure, shared):
    index = shared / "data/waveforms/pnw_index.csv"
    original = values(measure("", WaveformIndex=index))
    assert np.isfinite(original).all() and len(original) == 5
    for number, row in enumerate(csv.DictReader(index.read_text().splitlines())):
        sac = SACTrace.from_obspy_trace(obspy.read(index.parent / row["file"], "MSEED")[0])
        sac.a, sac.t0 = sac.b + float(row["p_s"]), sac.b + float(row["s_s"])
        sac.dist = float(row["distance_km"])
        sac.write(f"{number}.sac")
    assert values(measure("file / 0.sac / 1.sac / 2.sac / 3.sac / 4.sac")) == original


def test_obspys_sample_earthquake_as_miniseed_and_as_sac(measure):
    trace = obspy.read().select(channel="EHZ")[0]
    trace.data = trace.data.astype(np.float32)
    trace.write("sample.mseed", "MSEED")
    sac = SACTrace.from_obspy_trace(trace)
    sac.a, sac.t0 = sac.b + 4.5, sac.b + 6.5
    sac.write("sample.sac")
    original = values(measure("file,p_s,s_s / sample.mseed,4.5,6.5"))
    assert len(original) == 1 and np.isfinite(original).any()
    np.testing.assert_allclose(values(measure("file / sample.sac")), original, rtol=1e-5)
