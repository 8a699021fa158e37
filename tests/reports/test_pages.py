"""Reports: every job's page, and users' text in a real browser."""

import base64
import html
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

from tests.support import PATTERNS, blobs

AWKWARD = ["<script>alert(1)</script>", "$x^$", "_a & \\b"]
IRIS = {"PatternFile": PATTERNS / "iris.csv"}


def plot_texts(page):
    pictures = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    trees = (ElementTree.fromstring(base64.b64decode(picture)) for picture in pictures)
    return {node.text for tree in trees for node in tree.iter("{http://www.w3.org/2000/svg}text")}


@pytest.mark.parametrize(
    ("keys", "plots"),
    [
        (
            {"TYPE": "2_2", "Folds": 3, "Eta": "0.01|0.1", "Select": "forward"},
            "learning confusion roc selection",
        ),
        ({"TYPE": "1_2", "Method": "margin", "Features": "[3, 4]"}, "boundary"),
        ({"TYPE": "1_2", "Method": "hierarchy"}, "hierarchy"),
        ({"TYPE": "cluster", "Clusters": "1..3"}, "bic clusters cross_table profiles"),
    ],
)
def test_jobs_draw_their_plots_on_a_page_that_needs_no_network(run, tmp_path, keys, plots):
    result = run(ReportFName="[a.html, a.txt]", PlotFolder="plots", **IRIS, **keys)
    assert result.status == 0, result.stderr
    page, saved = (tmp_path / "a.html").read_text("utf-8"), [p.stem for p in (tmp_path / "plots").iterdir()]
    assert all(any(name.startswith(plot) for name in saved) for plot in plots.split()), saved
    assert 0 < page.count("<img") <= len(saved)
    assert {
        link[:1] if link[0] == "#" else link[:5] for link in re.findall(r'(?:src|href)="(.*?)"', page)
    } == {
        "#",
        "data:",
    }
    first = (tmp_path / "a.txt").read_text("utf-8").split("\n")[3]
    assert first in html.unescape(page)


def test_a_wide_screening_is_summarised_and_its_results_are_whole(run, table, tmp_path):
    x, y = blobs([10, 10], 600, gap=0)
    x[:10, 333] += 9
    result = run(TYPE="screen", PatternFile=table(x, y))
    assert len(result.json["screen"]) == 1200
    assert len((tmp_path / "job.report.txt").read_text().split("\n")) < 200
    assert "Feature b f334 -0.9" in result.report
    t = stats.t.isf(0.025 / 600, 18)
    assert f"chance alone can give |r| = {t / np.hypot(t, 18**0.5):.2f}" in result.report


def test_plots_as_png(run, tmp_path):
    assert run(TYPE="screen", PlotFolder="plots", PlotFormat="png", **IRIS).status == 0
    assert {path.read_bytes()[:4] for path in (tmp_path / "plots").iterdir()} == {b"\x89PNG"}


@pytest.fixture
def awkward_page(run, table, tmp_path):
    x = blobs([9, 9, 9], 2)[0]
    name = table(x[:, :0], np.repeat(AWKWARD, 9), **{"<b>$y_$": x[:, 0], "</td>": x[:, 1]})
    assert run(TYPE="2_2", Method="lda", PatternFile=name, ReportFName="a.html").status == 0
    return tmp_path / "a.html"


def test_users_text_stays_text_in_plots(awkward_page):
    assert {*AWKWARD, "<b>$y_$", "</td>"} <= plot_texts(awkward_page.read_text("utf-8"))


def test_users_text_stays_text_in_a_browser(awkward_page, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += [
        "--disable-background-networking",
        "--disable-component-update",
        f"--user-data-dir={tmp_path}/b",
    ]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    shown = subprocess.run(
        [browser, *flags, "--dump-dom", awkward_page.as_uri()], capture_output=True, text=True
    )
    assert all(f">{html.escape(label)}</td>" in shown.stdout for label in AWKWARD), shown.stderr
    assert "<script" not in re.sub(r'alt="[^"]*"', "", shown.stdout)


@pytest.mark.parametrize("keys", [{"TYPE": "2_2", "Method": "lda"}, {"TYPE": "cluster", "Method": "twostep"}])
def test_a_page_for_20000_rows_is_small(run, table, tmp_path, keys):
    assert run(PatternFile=table(*blobs([5000] * 4, 2, gap=3)), ReportFName="a.html", **keys).status == 0
    assert 10_000 < (tmp_path / "a.html").stat().st_size < 3e6
