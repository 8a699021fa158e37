"""Large files take a faster path, which must give the same numbers and the same errors."""

import tracemalloc

import numpy as np
import pytest

from nvclass.errors import InputError
from nvclass.io import bulk, text
from nvclass.io.options import ReadOptions
from nvclass.io.table import read_table

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(4000, 4)) * 10.0 ** RANDOM.integers(-30, 30, size=(4000, 4))
LINES = ["id,a,b,c,d,class", *(f"{i:05},{','.join(map(repr, x))},{i % 2}" for i, x in enumerate(X.tolist()))]
CSV = "\n".join(LINES) + "\n"


@pytest.fixture(autouse=True)
def fast_rows(monkeypatch):
    """Cuts files into several pieces, and counts the rows that went the fast way."""
    monkeypatch.setattr(text, "PIECE", 2**16)
    counts, original = [], bulk.plain_block

    def counting(*arguments):
        block = original(*arguments)
        counts.append(len(block.lines) if block else 0)
        return block

    monkeypatch.setattr(bulk, "plain_block", counting)
    return counts


@pytest.mark.parametrize(
    "change",
    [
        str,
        lambda s: s.replace(",", ";").replace(".", ","),
        lambda s: s.replace(",", "   \t"),
        lambda s: s.replace(",", "\t").replace(".", ","),
        lambda s: s.replace(",", ", "),
        lambda s: s.replace("\n", ",\r\n"),
        lambda s: s.replace(",0\n", ',"0"\n') + "\nEnd of table\n",
    ],
)
def test_exact_numbers(load, fast_rows, change):
    data = load(change(CSV))
    np.testing.assert_array_equal(data.x, X)
    assert (data.ids[3999], data.labels.codes.tolist()) == ("03999", [0, 1] * 2000)
    assert sum(fast_rows) > 3900


@pytest.mark.parametrize(
    ("line", "row"),
    [
        ("x,,NA,?,1,0", [np.nan, np.nan, np.nan, 1]),
        ("x,.5,+1,1D2,7e22,0", [0.5, 1, 100, 7e22]),
        (
            "x,123456789012345678901234567890,9007199254740993,1e-400,1,0",
            [1.2345678901234568e29, 2.0**53, 0, 1],
        ),
        ('"x,\ny",1,2,3,4,0', [1, 2, 3, 4]),
        ("# x\n,,,,,\n\nx,1,2,3,4,0", [1, 2, 3, 4]),
    ],
)
def test_unusual_rows(load, line, row):
    data = load("\n".join([*LINES[:2001], line, *LINES[2001:]]))
    np.testing.assert_array_equal(data.x, np.insert(X, 2000, row, axis=0))


@pytest.mark.parametrize(
    "line",
    ["x,1,2,3,0\nx,1,2,3,4,5,0", "x,1,true,3,4,0", "x,1,[2],3,4,0", "x,1,1e999,3,4,0", "x,1,2 3,4,5,0", "x"],
)
def test_faults_have_their_line(load, line):
    with pytest.raises(InputError, match="line 2002: "):
        load("\n".join([*LINES[:2001], line, *LINES[2001:]]))


@pytest.mark.parametrize(("decimal", "cell"), [(".", "1,5"), (",", "1.5"), (",", "1;5"), (".", "1]")])
def test_a_foreign_mark_is_not_read_as_two_numbers(load, decimal, cell):
    lines = [line.replace(",", "\t").replace(".", decimal) for line in LINES]
    with pytest.raises(InputError, match="line 2002: "):
        load("\n".join([*lines[:2001], f"x\t1\t{cell}\t3\t4\t0", *lines[2001:]]))


def test_lines_are_accounted_for_in_every_piece(load):
    data = load(
        "\n".join([LINES[0], ",m,1,s,kg,", *LINES[1:2001], "# seen", "", *LINES[2001:], "End of table"])
    )
    assert [one.line for one in data.skipped] == [2, 2003, 2004, 4005]
    assert data.lines.tolist() == [*range(3, 2003), *range(2005, 4005)]


def test_text_of_a_numeric_column(write):
    table = read_table(write(CSV), ReadOptions())
    assert (table.numbers(0)[12], table.text(0)[12], table.line(3999)) == (12, "00012", 4001)


def test_memory_is_a_small_multiple_of_the_array(load, write):
    path = write("".join(f"{f'{i}.5,' * 20}{'AB'[i % 2]}\n" for i in range(30_000)))
    tracemalloc.start()
    size = load(path).x.nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * size
