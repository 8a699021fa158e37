"""Labels, identifiers, categories, missing cells and the notes about them."""

import numpy as np
import pytest

from nvclass.data import Conventions
from nvclass.errors import InputError, SettingError
from nvclass.io.column_options import ColumnOptions
from nvclass.io.dataset import load_patterns
from nvclass.io.options import ReadOptions


def table(header, row, count=20):
    return header + "".join(f" / {row(i)}" for i in range(count))


def noted(data, *words):
    return any(all(word in note for word in words) for note in data.notes)


def test_label_by_name_else_last(load):
    assert load("CLASS,a,b / x,1,2 / y,3,4").feature_names == ["a", "b"]
    assert load("a,b,kind,id / 1,2,x,7 / 3,4,y,8").label_name == "kind"
    assert load("a,b,kind / 1,2,x / 3,4,y", "named").labels is None
    assert load("a,class / 1,2 / 3,4", "named", label="none").feature_names == ["a", "class"]
    assert load("type,a,y / u,1,2.5 / u,3,4", "response").response.tolist() == [2.5, 4]


def test_labels_stay_as_typed_and_sort_as_numbers(load):
    assert load("a,class / 1,10 / 2,+1 / 3,-1 / 4,02").labels.names == ("-1", "+1", "02", "10")
    assert load("a,class / 1,NA / 2,EU").labels.text() == ["NA", "EU"]
    assert load("a,class / 1,0 / 0,1", missing_codes=("0",)).labels.names == ("0", "1")


def test_rows_without_a_label_are_reported(load):
    data = load("a,class / 1,1 / 2, / 3,NA / 4,2 / 5,?")
    assert (data.row_numbers.tolist(), data.labels.names) == ([1, 4], ("1", "2"))
    assert [(one.line, one.reason) for one in data.skipped] == [(line, "no label") for line in (3, 4, 6)]


def test_a_measurement_is_no_class(load):
    with pytest.raises(InputError, match="TYPE=regress"):
        load(table("a,b", lambda i: f"{i},{i}.5"))


@pytest.mark.parametrize("name", ["", "id", "ID", "Unnamed: 0", "sample_id", "EventID", "No.", "index"])
def test_identifiers_are_never_features(load, name):
    data = load(table(f"{name},a,class", lambda i: f"{i:03},{i % 3},{i // 10}"))
    assert (data.feature_names, data.ids[7]) == (["a"], "007")


@pytest.mark.parametrize("name", ["acid", "NO", "index", "width"])
def test_measurements_with_such_names_stay(load, name):
    assert load(table(f"{name},class", lambda i: f"{i % 7}.5,{i % 2}")).feature_names == [name]


def test_text_that_is_no_category(load):
    row = lambda i: f"ev{i},2020-01-{i % 5 + 1:02},{i % 3},{i % 4},{i % 2}"  # noqa: E731
    data = load(table("what,day,a,fold,class", row))
    assert (data.feature_names, data.ids[1]) == (["a"], "ev1")
    assert noted(data, "'day'", "dates")


def test_keys_name_columns(load):
    content = "Ra,ra,site,g,y / 1,2,5,u,a / 3,4,6,v,b"
    assert load(content, features=("ra",)).x.tolist() == [[2], [4]]
    data = load(content, ignore=("1",), id="SITE", group=("g",))
    assert (data.feature_names, data.ids, data.groups.names) == (["ra"], ["5", "6"], ("u", "v"))
    assert load(content, features=("site",), categorical=("site",)).features[0].levels == ("5", "6")
    with pytest.raises(SettingError, match="Did you mean 'Ra' or 'ra'"):
        load(content, ignore=("RA",))
    with pytest.raises(SettingError, match="both LabelColumn and Features"):
        load(content, label="y", features=("y",))


def test_repeated_names(load):
    data = load("a,a,class / 1,2,x / 3,4,y")
    assert data.feature_names == ["a", "a (column 2)"]
    assert noted(data, "repeats 'a'")


def test_missing_cells(load):
    content = "a,b,class / 1,u,x / NA,v,x / -999.0,,y / .,none,y / 5,u,y"
    data = load(content, missing_codes=("-999", "."))
    np.testing.assert_array_equal(data.x, [[1, 1], [np.nan, 2], [np.nan, np.nan], [np.nan, 0], [5, 1]])
    assert noted(data, "4 missing cells in 3 rows (a 3, b 1)")
    dropped = load(content, missing_codes=("-999", "."), missing="drop")
    assert (dropped.row_numbers.tolist(), dropped.labels.text()) == ([1, 5], ["x", "y"])
    with pytest.raises(InputError, match="line 3: Column 'a' has a missing value"):
        load(content, missing_codes=(".",), missing="error")


def test_notes(load):
    noise = np.random.default_rng(1).normal(size=60)
    data = load(
        table("k,n,leak,a,class", lambda i: f"7.3,{i},{i % 2 + noise[i] / 99},{noise[i]},{i % 2}", 60)
    )
    assert data.feature_names == ["k", "leak", "a"]
    assert noted(data, "'k'", "constant") and noted(data, "'n'", "numbers the rows")
    assert data.giveaways == (("leak",),)
    data = load("a,class / 1,EQ / 1,eq / 2,E Q / 3,EX / -0.0,EX / 0,EX")
    assert noted(data, "'E Q', 'EQ', 'eq'", "case") and noted(data, "2 = 1, 6 = 5", "1 of them with another")


def test_lone_row_is_kept(load):
    data = load(table("a,class", lambda i: f"{i * 7 % 25},{'ABC'[i // 12]}", 25))
    assert len(data.x) == 25
    assert noted(data, "'C'", "cross-validation cannot")


def test_good_features_are_not_called_giveaways(load):
    from sklearn import datasets

    for source in datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer:
        assert not load(source(as_frame=True).frame.to_csv(index=False)).giveaways


def test_real_tables(load, shared):
    penguins, events = load(shared / "data/tables/penguins.csv"), load(shared / "data/seismic/pnw_ml_md.csv")
    assert (penguins.x.shape, np.isnan(penguins.x).sum(), len(penguins.labels.names)) == ((344, 7), 19, 3)
    assert (events.x.shape, events.ids[0]) == ((1000, 9), "uw61669232")
    assert events.giveaways == (("depth_km",),)


def test_codes_are_left_out_but_a_mistyped_measurement_is_an_error(load):
    codes = lambda i: f"{i % 7}.5,{'PC ' * (i % 4 == 0)}{7919 * i % 10007},{i % 2}"  # noqa: E731
    assert load(table("a,ticket,class", codes)).feature_names == ["a"]
    with pytest.raises(InputError, match="line 5: Column 'mass' holds 'O5'"):
        load(table("a,mass,class", lambda i: f"{i % 7}.5,{'O5' if i == 3 else 7919 * i % 101},{i % 2}"))


def test_columns_that_spell_the_label_together(load):
    noise = np.random.default_rng(0).normal(size=40)
    row = lambda i: f"{noise[i]},{'ct'[i % 2]},{i // 2 % 2},{i % 3},{'ct'[i % 2]}-{i // 2 % 2}"  # noqa: E731
    assert load(table("a,genotype,dose,other,class", row, 40)).giveaways == (("genotype", "dose"),)
    row = lambda i: f"{noise[39 - i]},{1.8 * noise[i] + 32},{noise[i]}"  # noqa: E731
    assert load(table("a,fahrenheit,celsius", row, 40), "response").giveaways == (("fahrenheit",),)


def test_runs_of_columns(load):
    content = "Sample,900,902.0,904,906,Temp.,pH,class / s,1,2,3,4,5,6,A / t,2,3,4,5,6,8,B"
    for run, names in {
        "902..906": ["902.0", "904", "906"],
        "905 .. 901": ["902.0", "904"],
        "2..3": ["900", "902.0"],
        "Temp...class": ["Temp.", "pH"],
    }.items():
        assert load(content, features=(run,), label="class").feature_names == names
    assert load(content, ignore=("900..904", "pH")).feature_names == ["906", "Temp."]
    assert load(content, features=("906..class",)).label_name == "class"
    with pytest.raises(SettingError, match="'PH2'"):
        load(content, ignore=("900..PH2",))


def test_conventions_leave_columns_out_and_carry_them(write):
    conventions = Conventions(lambda names: {"snr": "bookkeeping"}, ("station", "absent"))
    path = write("station,snr,a,class / 01,5,1,A / 02,6,2, / 03,7,3,B")
    data = load_patterns(path, ReadOptions(), ColumnOptions(ignore=("station",)), "class", conventions)
    assert (data.feature_names, data.carried) == (["a"], {"station": ["01", "03"]})
    chosen = ColumnOptions(features=("snr",))
    assert load_patterns(path, ReadOptions(), chosen, "class", conventions).feature_names == ["snr"]


def test_an_optional_column_may_be_empty_without_a_note(write):
    conventions = Conventions(optional="hv".__eq__)
    data = load_patterns(
        write("a,hv,b,class / 1,,,A / 2,,,B"), ReadOptions(), ColumnOptions(), "class", conventions
    )
    assert noted(data, "Left out column 'b': empty") and not noted(data, "hv")


def test_relabel_and_classes(run, tmp_path):
    labels = ["earthquake", "Quarry Blast", "explosion", ">1 t", "sonic boom"]
    rows = [f"{9 * (i % 5 > 0) + i % 7 / 10},{labels[i % 5]}" for i in range(20)]
    (tmp_path / "t.csv").write_text("\n".join(["a,class", *rows]))
    keys = {"TYPE": "1_2", "PatternFile": "t.csv", "Method": "lda", "Classes": "[earthquake, explosion]"}
    result = run(**keys, Relabel="[quarry blast > explosion, >1 t > explosion]").json
    assert [one["line"] for one in result["data"]["skipped"]] == [6, 11, 16, 21]
    assert sorted(result["data"]["classes"]) == ["earthquake", "explosion"]
    assert "The labels are" in run(**keys | {"Classes": "[earthquake, blast]"}).stderr
    assert "quarry blast > explosion" in run(**keys, Relabel="explosion").stderr


def test_a_model_remembers_relabel(load, ask):
    training = load("a,class / 1,eq / 2,qb / 3,ex", relabel=("qb > ex",))
    assert ask(training, "a,class / 1,qb / 2,eq").labels.text() == ["ex", "eq"]


@pytest.mark.parametrize(
    ("first", "second", "apart"),
    [
        ("1999.5", "2001", 1.5),
        ("2024-02-28", "2024-03-01T00:00:01Z", 2 * 86400 + 1),
        ("31/01/2024 23:59", "01/02/2024 00:01", 120),
        ("01/31/24", "02/01/24", 86400),
        ("01.02.2024", "02.03.2024", 30 * 86400),
        ("9 Dec 2023", "1 January 2024", 23 * 86400),
    ],
)
def test_a_time_column_orders_the_rows_and_is_no_feature(load, first, second, apart):
    data = load(f"when,a,class / {second},1,x / {first},2,y", time="when")
    assert (data.feature_names, data.times[0] - data.times[1]) == (["a"], apart)


def test_unclear_times_are_errors(load):
    with pytest.raises(InputError, match="day or the month first"):
        load("when,a,class / 01/02/2024,1,x / 02/01/2024,2,y", time="when")
    with pytest.raises(InputError, match="line 3: The time column 'when' holds 'soon'"):
        load("when,a,class / 2024-01-02,1,x / soon,2,y", time="when")
