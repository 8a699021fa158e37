"""One table, saved in many ways, is read the same."""

import numpy as np
import pandas as pd
import pytest

from nvclass.errors import InputError

X = [[0.55, 28.4], [-1.25, 3.0], [0.001, 1250.5], [7.0, -0.5]]
LABELS = ["EQ", "EX", "EQ", "EX"]
ROWS = ["0.55,28.4,EQ", "-1.25,3,EX", "0.001,1250.5,EQ", "7,-0.5,EX"]
BODY = "\n".join(ROWS) + "\n"
CSV = "ps,cx,type\n" + BODY
SPACES = CSV.replace(",", " ")
GERMAN = CSV.replace(",", ";").replace(".", ",")

WAYS = {
    "plain": CSV,
    "no final newline": CSV.strip(),
    "semicolons": CSV.replace(",", ";"),
    "decimal commas": GERMAN,
    "tabs": CSV.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "bars": CSV.replace(",", "|"),
    "spaces": SPACES,
    "aligned": "  " + SPACES.replace(" ", " \t  ").replace("\n", "  \n "),
    "spaces and decimal commas": SPACES.replace(".", ","),
    "space after comma": CSV.replace(",", ", "),
    "all quoted": '"' + CSV.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "quoted decimal commas": '"' + GERMAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "doubled cr": CSV.replace("\n", "\r\r\n"),
    "blank rows": "\n\n" + CSV.replace("EX\n", "EX\n\n  \n"),
    "titles": "Station NORES, 1992\nTable 2\n\n" + CSV,
    "padded titles": "Events of 1992;;\nYear;1992;\n;;\n" + GERMAN,
    "title of as many words": "Norwegian seismic events\n\n" + SPACES,
    "group headings": "Features,,Answer\n" + CSV,
    "sep line": "sep=;\n" + GERMAN,
    "trailing separators": CSV.replace("\n", ",\n"),
    "trailing separators in rows": "ps,cx,type\n" + BODY.replace("\n", ",\n"),
    "empty first column": "," + CSV.strip().replace("\n", "\n,"),
    "units": "ps,cx,type\n(s),km/h,\n" + BODY,
    "comments": "# from the catalogue\n" + CSV.replace("EX\n", "EX\n# checked, twice\n"),
    "remarks": SPACES.replace("EQ\n", "EQ  # felt\n"),
    "commented header": "# by np.savetxt\n# " + SPACES,
    "footer": CSV + "\nSource: the bulletin, 1992\n",
    "ruled off": CSV + "-------\n",
    "total": CSV + "Total,1281.4,\n",
    "repeated header": CSV.replace("0.001", "ps,cx,type\n0.001"),
    "fortran": SPACES.replace("0.001", "1.0D-3").replace("0.55", ".55").replace("7 ", "+7. "),
    "unicode minus": CSV.replace("-", "−"),
    "no-break spaces": GERMAN.replace("1250", "1\xa0250").replace("EQ", "EQ\xa0"),
    "thousands": CSV.replace("1250.5", '"1,250.5"'),
    "german thousands": GERMAN.replace("1250", "1.250"),
    "percent": CSV.replace("0.55", "55%"),
    "r row names": '"ps" "cx" "type"\n'
    + "".join(f'"{i}" {r}\n' for i, r in enumerate(ROWS)).replace(",", " "),
    "pandas index": ",ps,cx,type\n" + "".join(f"{i},{row}\n" for i, row in enumerate(ROWS)),
    "utf-8 mark": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "utf-16 unmarked": CSV.encode("utf-16-le"),
    "arff": "@relation r\n@attribute ps real\n@attribute cx real\n@attribute type {EX,EQ}\n@data\n" + BODY,
}


@pytest.mark.parametrize("way", WAYS)
def test_text(load, ask, way):
    for data in load(WAYS[way]), ask(CSV, WAYS[way]):
        assert (data.x.tolist(), data.feature_names, data.labels.text()) == (X, ["ps", "cx"], LABELS)


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        BODY.replace(",", " "),
        "# three words here: \n" + BODY,
        "# class is last\n" + BODY.replace(",", " "),
    ],
)
def test_no_header(load, content):
    data = load(content)
    assert (data.x.tolist(), data.named, data.labels.text()) == (X, False, LABELS)


@pytest.mark.parametrize(
    ("encoding", "names", "classes"),
    [
        ("cp1251", ["зола", "клейковина"], ["высший", "первый"]),
        ("cp1252", ["Größe", "température"], ["séisme", "tir"]),
        ("cp1252", ["T (°C)", "d (µm)"], ["a", "b"]),
        ("utf-8", ["深度", "Δt"], ["взрыв", "地震"]),
    ],
)
def test_encodings(load, encoding, names, classes):
    text = GERMAN.replace("ps;cx", ";".join(names)).replace("EQ", classes[0]).replace("EX", classes[1])
    data = load(text.encode(encoding))
    assert (data.x.tolist(), data.feature_names, list(data.labels.names)) == (X, names, classes)


@pytest.mark.parametrize(
    "word", ["temp (°C)", "µm", "Tromsø", "séisme", "Größe", "m²", "año", "€", "‰", "−1 é"]
)
@pytest.mark.parametrize("rows", [4, 3000])
def test_one_western_word_among_numbers(load, word, rows):
    encoding, body = "utf-8" if "−" in word else "cp1252", "".join(f"{i}.5,A\n" for i in range(rows))
    assert load(f"{word},class\n{body}1,B".encode(encoding)).feature_names == [word]
    assert word in load(f"a,class\n{body}1,{word}".encode(encoding)).labels.names


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls"])
def test_workbooks(load, tmp_path, suffix):
    rows = [["Events", None, None], [None] * 3, ["ps", "cx", "type"], *([*x, i % 2] for i, x in enumerate(X))]
    rows[3][0] = "0,55"  # A number stored as text.
    path = tmp_path / f"book.{suffix}"
    if suffix == "xls":
        book = pytest.importorskip("xlwt").Workbook()
        book.add_sheet("About").write(0, 0, "See the next sheet")
        sheet = book.add_sheet("Data")
        for i, j in np.ndindex(len(rows), 3):
            sheet.write(i + 1, j + 1, rows[i][j])
        book.save(path)
    else:
        with pd.ExcelWriter(path, engine="odf" if suffix == "ods" else "openpyxl") as book:
            pd.DataFrame([["See the next sheet"]]).to_excel(
                book, sheet_name="About", header=False, index=False
            )
            pd.DataFrame(rows).to_excel(
                book, sheet_name="Data", header=False, index=False, startrow=1, startcol=1
            )
    data = load(path.rename(tmp_path / "misnamed.csv"))
    assert (data.x.tolist(), data.feature_names, data.labels.names) == (X, ["ps", "cx"], ("0", "1"))
    assert dict(data.source.decisions)["Header"] == "line 4"
    assert load(tmp_path / "misnamed.csv", sheet="2").x.tolist() == X
    with pytest.raises(InputError, match=r"no sheet 'Other'.*'About', 'Data'"):
        load(tmp_path / "misnamed.csv", sheet="Other")


def test_decisions_are_stated(load):
    said = dict(load("Flours\n" + GERMAN).source.decisions)
    assert (said["Separator"], said["Decimal mark"]) == ("semicolon", "comma")
    assert (said["Header"], said["Skipped titles"], said["Label"]) == ("line 2", "line 1", "type (column 3)")


def test_quoted_cells_keep_separators_and_line_breaks(load):
    data = load('"a, b",class / 1,"x ""y""" / 2,"two\n# lines" / 3,5" pipe')
    assert (data.feature_names, data.labels.text()) == (["a, b"], ['x "y"', "two\n# lines", '5" pipe'])


@pytest.mark.parametrize("header", ["400,410,420,class", "0,1,2,3", "nm,410,420,kind"])
def test_numbers_as_column_names(load, header):
    data = load(header + "".join(f" / {i % 3}.5,0.{i},0.5,{i % 2}" for i in range(8)))
    assert (data.feature_names, len(data.x)) == (header.split(",")[:3], 8)


@pytest.mark.parametrize("names", [["400", "450", "500"], ["1", "2", "3"], ["883", "212"]])
def test_numbers_between_words_name_columns(load, names):
    x = np.random.default_rng(0).uniform(0, 5, (8, len(names))).round(2)
    rows = [f"s{i},{','.join(map(str, row))},{'AB'[i % 2]}" for i, row in enumerate(x)]
    data = load(" / ".join([f"Sample,{','.join(names)},Origin", *rows]))
    assert (data.feature_names, data.x.tolist()) == (names, x.tolist())
    assert len(load(" / ".join([rows[0][:-1] + "C", *rows[1:]])).x) == 8  # A lone class is no header.


def test_aligned_names_with_spaces(load):
    assert load("sepal length   width   class / 1.5   2   a / 2   3   b").feature_names == [
        "sepal length",
        "width",
    ]


def test_spaces_inside_tabbed_cells(load):
    data = load("id\tRatio 1\tkind / ev 1\t0,5\t1 / ev 2\t0,7\t2")
    assert (data.feature_names, data.x.tolist(), data.ids) == (["Ratio 1"], [[0.5], [0.7]], ["ev 1", "ev 2"])


def test_a_sentence_is_no_header(load):
    data = load("Events of May, 1992 / 1 2 3 A / 4 5 6 B")
    assert (data.named, data.x.tolist()) == (False, [[1, 2, 3], [4, 5, 6]])


def test_words_only(load):
    data = load("sky,wind,play / sun,low,yes / rain,low,no / sun,high,no")
    assert (data.feature_names, data.x.tolist()) == (["sky", "wind"], [[1, 1], [0, 1], [1, 0]])


def test_one_column_of_decimal_commas(load):
    assert load("depth / 1,5 / 2,25 / 3", "named").x.tolist() == [[1.5], [2.25], [3]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c,type / 1,2,3,EQ / 1,2;3,EQ / 4,5,6,EX", r"table.csv, line 3: Expected 4 fields but found 3"),
        ("a,b,c,type / 1,2;3,EQ / 1,2,3,EQ / 4,5,6,EX", r"line 2: Expected 4 fields but found 3"),
        ("a,b,c,type / 1,2,3,EQ / 4,5,6,EX / 7,8", r"line 4: Expected 4 fields but found 2"),
        ("a,b,type / 1,2,EQ / 4,5,6,EX / 7,8,EX", r"line 3: Expected 3 fields but found 4"),
        ("1 2 / 1 2 3 A / 4 5 6 B / 7 8 9 A", r"line 1: Expected 4 fields but found 2"),
        ("a,b,type / 0,55,28,4,A / 0,61,30,1,B", r"line 2: Expected 3 fields.*found 5.*decimal comma"),
        ("a,b,type / 1,2,EQ / .,3,EX / 4,5,EX", r"line 3: Column 'a' holds '\.'"),
        ("a,b,type / 1.2.3,2,EQ / 1,3,EX / 4,5,EX", r"line 2: Column 'a' holds '1\.2\.3'"),
        ("1.2.3,2,EQ / 1,3,EX / 4,5,EQ", r"line 1: Column 'x1' holds '1\.2\.3'"),
        ("oops,2,EQ / 1,3,EX / 4,5,EQ", r"line 1: Column 'x1' holds 'oops'"),
        ("a,b,type / 1,2.5 kg,EQ / 2,3 kg,EX", r"line 2: Column 'b' holds '2\.5 kg'.*Units"),
        ("a,type / 1,EQ / inf,EX / 2,EX", r"line 3: .*not a finite number"),
        ("a,type / 1,EQ / 1e999,EX / 2,EX", r"line 3: .*not a finite number"),
        ("a,type / 1,EQ / 1_0,EX / 2,EX", r"line 3: .*not a number"),
        ("a;type / 1,234;EQ / 567;EX", r"line 2: '1,234' could have .* Set Decimal="),
        ("a;type / 1.234;EQ / 567;EX", r"line 2: '1.234' could have .* Set Decimal="),
        ("a;type / 0,5;EQ / 1.234;EX / 0,7;EX", r"line 3: .*'1.234'.*decimal comma"),
        ('a,type / 1,EQ / 2,"EX / 3,EX / 4,EQ', r"line 3: A quotation mark"),
        ("a,type / 1,EQ / 2,EQ", r"only one class"),
        ("a,type", r"no rows|only one class|none is left"),
        ("", r"no table"),
        (b"\x1f\x8b\x08", r"gzip"),
    ],
)
def test_faults_are_named(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_keys_override_guesses(load):
    assert load("a;type / 1,234;EQ / 567;EX", decimal="comma").x.tolist() == [[1.234], [567]]
    assert load("a;type / 1,234;EQ / 567;EX", decimal="point").x.tolist() == [[1234], [567]]
    assert load("2 3 / 1 2 3 A / 4 5 6 B", skip_lines=1).x.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert load("5,3,1 / 1,2,A / 4,5,B", header=True).feature_names == ["5", "3"]
    assert load(
        "é,type / 1,A / 2,B".replace(" / ", "\n").encode("cp850"), encoding="cp850"
    ).feature_names == ["é"]
