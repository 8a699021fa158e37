"""Each line of a table's body becomes a row, or is listed with a reason."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from nvclass.errors import InputError
from nvclass.io.options import ReadOptions
from nvclass.io.table import read_table

TRAIN = "a,b,class / 1.5,5,A / 4,4,B / 2,6.5,A / 5,3,B / 1,7,A / 4.5,2,B"


def skipped(data):
    return [(one.line, one.reason.partition(",")[0]) for one in data.skipped]


def test_the_report_and_json_list_each_line(run, write):
    write(
        "Survey of 1992 / id,a,class / ,m, / s1,1.5,A / # checked / s2,4,B /  / s3,2, / s4,,B / id,a,class"
        " / s5,1,A / s6,5,B / s7,2,A / s8,4.4,B / Total,19.9, /  / "
    )
    result = run(TYPE="2_2", PatternFile="table.csv", Method="lda", Missing="drop")
    listed = {one["line"]: one["reason"] for one in result.json["data"]["skipped"]}
    words = {3: "units", 5: "comment", 7: "empty", 8: "no label", 9: "missing", 10: "header", 15: "footer"}
    assert list(listed) == list(words) and all(words[line] in listed[line] for line in words)
    assert [one["row"] for one in result.json["predictions"]] == [1, 2, 5, 6, 7, 8]
    assert (
        "line 8 (no label)" in result.report
        and "Skipped 1 line of table.csv (a comment): line 5" in result.report
    )


def test_rows_are_named_by_the_line_that_an_editor_shows(load):
    data = load('Title / id,a,class / s1,1.5,"two\nlines" /  / s2,4,B')
    assert [data.row_name(row) for row in (0, 1)] == ["1 (s1, line 3)", "2 (s2, line 6)"]
    assert load("1.5,A / 4,B").row_name(1) == "2"


@pytest.mark.parametrize("rows", ['1,",A / 2,ok,B / 3,",A', '1,ok," / 2,ok,"', '1,"big,A / 2,ok,B / 3,6",A'])
def test_stray_quotes_swallow_no_rows(load, rows):
    with pytest.raises(InputError, match=r"line 3: A quotation mark.*ditto"):
        load(f"a,note,class / 0,ok,B / {rows} / 4,ok,B")


@pytest.mark.parametrize(
    "ids", [["#1", "s2", "s3"], ["s1", "#2", "# 3"], ["#1", "#2", "#3"], ["#a", "#", "s3"]]
)
@pytest.mark.parametrize("header", ["id,a,class / ", "#id,a,class / ", ""])
def test_a_line_that_fits_is_a_row_despite_its_hash(load, header, ids):
    data = load(header + "{},0.5,A / {},0.6,B / # a remark, with, commas / {},0.7,A".format(*ids))
    assert (data.ids, data.x.tolist(), data.named) == (ids, [[0.5], [0.6], [0.7]], bool(header))
    assert skipped(data) == [(3 + bool(header), "a comment")]


@pytest.mark.parametrize(
    "content",
    [
        "a,b,class / #9.5,9,B / 1.5,2,A / # 9,9,B / 3,4,B",
        "a b class / #9.5 9 B / 1.5 2 A # felt / # 9 9 B / 3 4 B",
    ],
)
def test_a_row_that_is_commented_out_is_listed(load, content):
    data = load(content)
    assert (data.x.tolist(), skipped(data)) == ([[1.5, 2], [3, 4]], [(2, "a comment"), (4, "a comment")])


@pytest.mark.parametrize("preamble", ["# Run 5,1992,x", "#version,2 / #rows,2 / #by,3"])
def test_comments_above_the_header_may_hold_numbers(load, preamble):
    data = load(f"{preamble} / id,a,class / s,2.5,A / t,4,B")
    assert (data.feature_names, data.ids, data.skipped) == (["a"], ["s", "t"], ())


def test_a_hash_inside_a_cell_is_text(load):
    assert load("a,class / 1.5,Pit # 1 / 2,Pit # 2").labels.names == ("Pit # 1", "Pit # 2")
    assert load("a\tclass / 1.5\t#1 / \t#2").labels.names == ("#1", "#2")


@pytest.mark.parametrize("code", ["#NULL!", "#DIV/0!", "#REF!", "#VALUE!", "#N/A", "#NAME?"])
@pytest.mark.parametrize("separator", ", ")
def test_spreadsheet_errors_are_missing(ask, code, separator):
    rows = f"a,b,class\n{code},5,A\n4,{code},{code}\n".replace(",", separator)
    data = ask(TRAIN, rows)
    np.testing.assert_array_equal(data.x, [[np.nan, 5], [4, np.nan]])
    assert data.labels.text() == ["A", None]


@pytest.mark.parametrize(
    ("classes", "last", "rows"),
    [
        ("AB", "SD,4.5,A", 7),
        ("AB", "Total,4.5,B", 7),
        ("01", "SD,4.5,1", 7),
        ("AB", "SD,4.5,", 6),
        ("01", "Total,18,3", 6),
        ("01", "Mean,3,0.5 / SD,1.7,0.55", 6),
    ],
)
def test_a_last_row_with_a_label_is_no_footer(load, classes, last, rows):
    data = load(
        "state,a,class" + "".join(f" / s{i},{i * 5 % 6}.5,{classes[i % 2]}" for i in range(6)) + f" / {last}"
    )
    assert (len(data.x), len(data.x) + len(data.skipped)) == (rows, 7 + last.count("/"))


def test_units_written_as_dashes(load):
    data = load("id,a,b,class / ,-,-, / s1,1.5,2,A / s2,3,4,B")
    assert (data.x.tolist(), skipped(data)) == ([[1.5, 2], [3, 4]], [(2, "units")])
    assert load("id,a,class / s1,-,A / s2,1.5,B", missing_codes=("-",)).ids == ["s1", "s2"]


@pytest.mark.parametrize("missing", ["impute", "drop"])
def test_predict_prints_a_line_for_each_row(run, cli, write, missing):
    write(TRAIN)
    run(TYPE="1_2", PatternFile="table.csv", Method="lda", ResNetFName="model.npz")
    write("id,a,b / ,, / p,1,7 / site 3,, / q,,2 /  / r,5,2 / site 6,, / ", "new.csv")
    result = cli("predict", "model.npz", "new.csv", "--set", f"Missing={missing}")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert [(row["row"], row["id"]) for row in rows] == list(
        zip("123456", ["", "p", "site 3", "q", "r", "site 6"], strict=True)
    )
    assert (rows[1]["predicted"], rows[4]["predicted"]) == ("A", "B")


def test_new_rows_that_get_no_answer_are_empty(ask):
    assert np.isnan(ask(TRAIN, ", / 2,3").x).sum(axis=1).tolist() == [2, 0]
    assert ask("id,a,b,class / s,1.5,2,A / t,3,4,B", "u,, / v,1.5,2").ids == ["u", "v"]
    assert np.isnan(ask(TRAIN, "a,b / , / 1, / 2,3", missing="drop").x).sum(axis=1).tolist() == [2, 2, 0]
    np.testing.assert_array_equal(ask("a,class / 1.5,A / 2,B", "a / 1 /  / 3 / ").x, [[1], [np.nan], [3]])


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_cells_merged_downward_fill_their_range(load, tmp_path, suffix):
    frame = pd.DataFrame({"class": list("AAABBB"), "id": list("uvwxyz"), "a": [1.5, 3, 2, 9, 7, 8]})
    with pd.ExcelWriter(tmp_path / f"b.{suffix}") as book:
        pd.DataFrame([["About"]]).to_excel(book, sheet_name="About")
        frame.set_index(["class", "id"]).to_excel(book, sheet_name="Data", startrow=1, startcol=2)
    data = load(tmp_path / f"b.{suffix}")
    assert (data.labels.text(), data.lines.tolist()) == (list("AAABBB"), [3, 4, 5, 6, 7, 8])


def test_a_header_of_two_rows(load, ask, tmp_path):
    rows = [
        "Bones,,,,,",
        "id,Length,,Width,,class",
        ",left,right,left,right,",
        "s1,1.5,2,3,4,A",
        "s2,5,6,7,8,B",
    ]
    book = openpyxl.Workbook()
    for row in [*rows, "Source: the museum"]:
        book.active.append(row.split(","))
    for cells in "A1:F1", "A2:A3", "B2:C2", "D2:E2", "F2:F3", "A6:F6":
        book.active.merge_cells(cells)
    book.save(tmp_path / "b.xlsx")
    saved_as_text = " / ".join(rows)
    for data in load(tmp_path / "b.xlsx"), load(saved_as_text), ask(saved_as_text, saved_as_text):
        assert data.feature_names == ["Length left", "Length right", "Width left", "Width right"]
        assert (data.x.tolist(), data.ids) == ([[1.5, 2, 3, 4], [5, 6, 7, 8]], ["s1", "s2"])


@pytest.mark.parametrize("above", ["Year,1992,,", "Sample,Measured,,Answer"])
def test_names_that_suffice_are_not_joined_to_the_line_above(load, above):
    data = load(f"{above} / ,a,b,class / 7,1.5,2,A / 9,3,4,B")
    assert (data.feature_names, data.ids) == (["a", "b"], ["7", "9"])


ODD = [
    '5" pipe', '"', '"Big" pit', "#1", "# 2", "#", "Pit # 3", "Tromsø", "séisme", "l'été", "µm",
    "a, b", "a; b", "x|y", "two\nlines", "SD", "Total", "NA", "",
]  # fmt: skip


def odd_table(random):
    """A header, then rows, comments and empty lines. A comment is a string."""
    order, lines = random.permutation(4), []
    for i in range(random.integers(6, 25)):
        numbers = [None if random.random() < 0.1 else round(random.normal() * 50, 2) for _ in range(2)]
        cells = [str(random.choice(ODD)), *numbers, ["séisme", "Pit # 1"][i // 3 % 2]]
        if i and random.random() < 0.15:
            lines.append([[None] * 4, "# checked", '# a 5" note'][random.integers(3)])
        lines.append([cells[j] for j in order])
    return [[["name", "a", "b", "class"][j] for j in order], *lines]


def save_as_text(lines, path, random):
    """Returns the line on which each starts."""
    text, starts = io.StringIO(), []
    writer = csv.writer(
        text, delimiter=random.choice(list(",;\t")), quoting=random.choice([0, 0, 1, 2]).item()
    )
    for line in lines:
        starts.append(text.getvalue().count("\n") + 1)
        text.write(line + "\r\n") if isinstance(line, str) else writer.writerow(line)
    path.write_bytes(text.getvalue().encode(random.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"])))
    return starts


def save_as_workbook(lines, path, _):
    book, column = openpyxl.Workbook(), lines[0].index("class") + 1
    labels = [None if isinstance(line, str) else line[column - 1] for line in lines]
    for line in lines:
        book.active.append([line] if isinstance(line, str) else line)
    for row in range(2, len(lines), 2):
        if labels[row - 1] and labels[row - 1] == labels[row]:
            book.active.merge_cells(None, row, column, row + 1, column)
    book.save(path)
    return list(range(1, len(lines) + 1))


@pytest.mark.parametrize(("save", "tables"), [(save_as_text, 300), (save_as_workbook, 40)])
def test_rows_and_listed_lines_are_all_that_was_written(tmp_path, save, tables):
    for seed in range(tables):
        random = np.random.default_rng(seed)
        header, *body = lines = odd_table(random)
        starts = save(lines, tmp_path / "t", random)[1:]
        table = read_table(tmp_path / "t", ReadOptions())
        rows = {n: line for n, line in zip(starts, body, strict=True) if isinstance(line, list) and any(line)}
        assert (table.names, table.load().tolist()) == (header, list(rows)), seed
        assert sorted([*rows, *table.skipped]) == starts, seed
        for j, written in enumerate(zip(*rows.values(), strict=True)):
            if header[j] in ("a", "b"):
                np.testing.assert_array_equal(table.numbers(j), np.array(written, float), str(seed))
            else:
                assert table.text(j) == list(written), seed
