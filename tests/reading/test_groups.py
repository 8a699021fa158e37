"""Rows that depend on each other, and columns that only number the rows."""

import numpy as np
import pytest

from nvclass.errors import InputError

SUBJECT = np.repeat(np.arange(20), 3)


def csv(**columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def replicates(spread=0.2, by_class=False):
    """Noise for 20 subjects with three rows each."""
    rng = np.random.default_rng(3)
    x = (rng.normal(size=(20, 3))[SUBJECT] + spread * rng.normal(size=(60, 3))).round(2)
    labels = np.repeat(["A", "B"], 10)
    return dict(zip("abc", x.T, strict=True)) | {
        "class": (labels if by_class else rng.permutation(labels))[SUBJECT]
    }


def parts(grouping):
    return {frozenset(np.flatnonzero(grouping.values.codes == code)) for code in set(grouping.values.codes)}


def summary(data):
    return [(one.name, len(one.values.names), one.unit) for one in data.groupings]


BY_SUBJECT = {frozenset(range(3 * i, 3 * i + 3)) for i in range(20)}


@pytest.mark.parametrize("by_class", [False, True])
@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("Subject ID", "P{}".format),
        ("N° échantillon", str),
        ("koehenkilö", "K-{}".format),
        ("δείγμα", lambda i: str(101 + i)),
        ("k", lambda i: str(7919 * (i + 13) ** 2 % 100_003)),
        ("code", lambda i: f"K{i}" if i % 3 else str(500 + i)),
    ],
)
def test_a_column_that_names_samples_groups_and_names_the_rows(load, name, cell, by_class):
    cells = [cell(i) for i in SUBJECT]
    content = csv(**{name: cells}, **replicates(by_class=by_class))
    for keys in {}, {"ignore": (name,)}, {"id": name}, {"features": ("a", "b", "c")}:
        data = load(content, **keys)
        assert (summary(data), parts(data.groupings[0])) == ([(name, 20, "sample")], BY_SUBJECT)
        assert (data.feature_names, data.ids) == (["a", "b", "c"], cells)
    data = load(content, group=("none",))
    assert (data.groupings, data.feature_names) == ((), ["a", "b", "c"])


@pytest.mark.parametrize(
    "form", ["S{}_{}", "w{}-rep{}.csv", "ZT{} ({})", "{}{:c}", "rep{1}_S{0}", "S{}_{}_raw"]
)
def test_replicates_that_differ_only_in_their_ending(load, form):
    names = [form.format(subject, 97 + i % 3) for i, subject in enumerate(SUBJECT)]
    data = load(csv(name=names, **replicates()))
    assert (parts(data.groupings[0]), data.ids) == (BY_SUBJECT, names)
    assert not load(csv(name=names, **replicates(spread=50))).groupings


def test_numbered_samples_are_found_even_if_their_rows_are_not_alike(load):
    data = load(csv(k=SUBJECT, **replicates(spread=50, by_class=True)))
    assert (summary(data), data.feature_names) == ([("k", 20, "sample")], ["a", "b", "c"])


def test_a_second_numbering_of_the_samples_is_no_feature_but_their_age_is(load):
    age = np.random.default_rng(0).integers(20, 70, 20)[SUBJECT]
    data = load(csv(patient=[f"P{i}" for i in SUBJECT], k=SUBJECT, age=age, **replicates(by_class=True)))
    assert data.feature_names == ["age", "a", "b", "c"]


def test_replicated_noise_scores_as_noise(run, tmp_path):
    (tmp_path / "t.csv").write_text(csv(k=SUBJECT, **replicates()))
    keys = {"TYPE": "2_2", "PatternFile": "t.csv", "Method": "forest", "Trees": 30}
    assert run(**keys).json["error_rate"] > 0.3 > 0.2 > run(**keys, GroupColumn="none").json["error_rate"]


def test_subjects_with_several_labels_are_known_by_name(load):
    columns = replicates() | {"class": np.tile(["before", "during", "after"], 20)}
    assert summary(load(csv(patient=SUBJECT, **columns))) == [("patient", 20, None)]
    stations = load(csv(station_id=SUBJECT, **columns))
    assert not stations.groupings and any("'station_id' repeat" in note for note in stations.notes)


def test_a_response_has_groups_but_keeps_its_design(load):
    columns = replicates()
    del columns["class"]
    level = np.random.default_rng(0).normal(size=20).round(2)[SUBJECT]
    assert summary(load(csv(k=SUBJECT, **columns, y=level), "response")) == [("k", 20, "sample")]
    noise = np.random.default_rng(1).normal(size=60).round(2)
    for design in SUBJECT, np.arange(60):
        data = load(csv(dose=design, signal=design + noise[::-1], y=2 * design + noise / 10), "response")
        assert (data.feature_names, data.groupings) == (["dose", "signal"], ())
    assert not load(csv(dose=2.5**SUBJECT, y=SUBJECT + noise), "response").groupings


def test_measurements_that_repeat_stay_features(load):
    from sklearn.datasets import load_iris

    iris = load_iris()
    data = load(csv(**dict(zip("abcd", (10 * iris.data.T).astype(int), strict=True)), y=iris.target))
    assert (len(data.features), data.groupings) == (4, ())
    animals = np.random.default_rng(0).choice(["cat", "dog", "cow", "hen", "ewe"], 150)
    assert load(csv(animal=animals, a=iris.data[:, 0], y=iris.target)).feature_names == ["animal", "a"]
    hours = np.random.default_rng(0).integers(24, size=150)
    hours = hours[np.argsort((hours > 8) & (hours < 17), kind="stable")]
    data = load(csv(hour=hours, a=iris.data[:, 0], y=(hours > 8) & (hours < 17)))
    assert (data.feature_names, data.groupings) == (["hour", "a"], ())


def test_a_property_of_each_event_groups_the_rows_and_stays_a_feature(load):
    latitude = np.random.default_rng(0).uniform(40, 50, 20).round(3)[SUBJECT]
    data = load(csv(latitude=latitude, **replicates()))
    assert (summary(data), data.feature_names[0]) == ([("latitude", 20, None)], "latitude")


def test_copies_are_grouped_unless_chance_explains_them(load):
    for kept in ("a", "class"), ("a", "b", "c", "class"):
        data = load(csv(**{name: replicates(0)[name] for name in kept}))
        assert (summary(data), parts(data.groupings[0])) == ([(None, 20, None)], BY_SUBJECT)
    answers = np.random.default_rng(0).integers(2, size=(4, 60))
    assert not load(csv(**dict(zip("abcd", answers, strict=True)), y=answers[0])).groupings
    rounded = (np.random.default_rng(0).normal(size=3000) + 4 * (np.arange(3000) % 2)).round(2)
    assert not load(csv(a=rounded, y=np.arange(3000) % 2)).groupings
    traces = np.random.default_rng(0).lognormal(size=(3, 60)).round(3) * (np.arange(60) > 15)
    assert not load(csv(**dict(zip("abc", traces, strict=True)), y=np.arange(60) > 25)).groupings


def test_the_first_grouping_holds_every_dependence(load):
    columns = replicates(by_class=True)
    for name in "abc":
        columns[name][3] = columns[name][0]  # One record was filed under two events.
    data = load(csv(event_id=SUBJECT, **columns))
    assert summary(data) == [("event_id", 19, None), ("event_id", 20, "event"), (None, 59, None)]
    assert frozenset(range(6)) in parts(data.groupings[0])
    nested = load(csv(sample=np.arange(60) * 2 // 3, patient=SUBJECT, **replicates()))
    assert parts(nested.groupings[0]) == BY_SUBJECT


def test_events_stay_whole_when_the_user_groups_by_station(load):
    content = csv(event_id=SUBJECT, site=np.tile(["X", "Y", "Z"], 20), **replicates())
    expected = [("site", 3, None), ("event_id", 20, "event")]
    assert (
        summary(load(content, group=("site",)))
        == summary(load(content, group=("site", "event_id")))
        == expected
    )
    assert load(content, group=("site",)).origin.groups == (("site", None), ("event_id", "event"))


def test_an_empty_cell_is_a_group_of_its_own_unless_the_user_named_the_column(load):
    content = csv(event_id=["", "", "NA", *SUBJECT[3:]], **replicates())
    assert summary(load(content)) == [("event_id", 22, "event")]
    with pytest.raises(InputError, match="line 2: The group column 'event_id' is empty"):
        load(content, group=("event_id",))


def test_more_subjects_than_a_category_may_have(load):
    subject = np.repeat(np.arange(1100), 3)
    x = np.random.default_rng(0).normal(size=3300).round(4)
    assert summary(load(csv(who=[f"w{i}" for i in subject], a=x, y=subject % 2))) == [("who", 1100, "sample")]


def test_new_rows_get_the_groups_of_their_training_table(ask):
    columns = {"k": SUBJECT} | replicates()
    unlabelled = csv(**{name: columns[name][:9] for name in "kabc"})
    assert summary(ask(csv(**columns), unlabelled)) == [("k", 3, "sample")]
    assert summary(ask(csv(**replicates()), unlabelled.replace("k,", "evid,"))) == [("evid", 3, "event")]


@pytest.mark.parametrize(
    "counter",
    [
        np.arange(60),
        np.arange(600, 0, -10),
        np.random.default_rng(0).permutation(70)[:60] + 1000,
        np.tile(np.arange(30), 2),
        [*range(20), 19, "", *range(22, 60)],
    ],
)
def test_a_row_counter_is_no_feature_whatever_its_name(load, counter):
    content = csv(a=replicates()["a"], Fall=counter, **{"class": np.repeat(["A", "B"], 30)})
    for kind in "class", "named":
        data = load(content, kind)
        assert (data.feature_names, data.ids[0], data.groupings) == (["a"], str(counter[0]), ())
    assert load(content, features=("a", "Fall")).feature_names == ["a", "Fall"]


def test_whole_measurements_that_all_differ_are_no_counter(load):
    counts = np.random.default_rng(0).choice(100_000, 60, replace=False)
    assert load(csv(calcium=counts, **replicates())).feature_names[0] == "calcium"


@pytest.mark.parametrize(
    "cell",
    [lambda i, r: "" if r else f"S{i}", lambda i, r: f"{'sSS'[r]}{i}", lambda i, r: f"{i + 1}.{r + 1}"],
)
def test_names_given_once_in_any_case_or_as_decimals(load, cell):
    data = load(csv(Sample=[cell(i, row % 3) for row, i in enumerate(SUBJECT)], **replicates()))
    assert (parts(data.groupings[0]), data.feature_names) == (BY_SUBJECT, ["a", "b", "c"])


def test_designed_levels_that_decide_the_class_stay_a_feature(load):
    heat, noise = np.repeat(np.arange(20, 70, 5), 6), np.random.default_rng(0).normal(size=60).round(2)
    data = load(csv(a=noise, heat=heat, **{"class": np.where(heat > 42, "melt", "solid")}))
    assert (data.groupings, data.feature_names) == ((), ["a", "heat"])
