import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvclass.data import Feature
from nvclass.engine.folds import make_folds
from nvclass.engine.options import FoldOptions
from nvclass.engine.split import Split
from nvclass.engine.study import Study
from nvclass.engine.target import Classes
from nvclass.methods.recipe import Recipe

LABELS = st.lists(st.integers(0, 3), min_size=12, max_size=40).map(np.array)


@given(LABELS, st.sampled_from(["loo", "rebalanced", "kfold"]), st.booleans())
def test_each_repeat_tests_every_row_once_and_splits_no_group(y, scheme, grouped):
    groups = np.arange(len(y)) // 3 if grouped else None
    folds = make_folds(FoldOptions(scheme, 4, 2), y, [groups] if grouped else [], len(y), 0)
    assert np.array_equal(
        np.sort(folds.order.reshape(-1, len(y))), np.tile(np.arange(len(y)), (folds.repeats, 1))
    )
    member = np.arange(len(y)) if groups is None else groups
    for fold in range(len(folds)):
        assert len(folds.test(fold))
        assert not set(member[folds.test(fold)]) & set(member[folds.train(fold)])


@given(LABELS)
def test_kfold_spreads_each_class_evenly(y):
    folds = make_folds(FoldOptions("kfold", 4), y, [], len(y), 0)
    counts = np.array([np.bincount(y[folds.test(fold)], minlength=4) for fold in range(4)])
    assert np.ptp(counts, axis=0).max() <= 1


def test_rebalanced_counts_hide_the_label_and_spare_a_last_row():
    y = np.repeat([0, 1, 2], [6, 4, 1])
    folds = make_folds(FoldOptions("rebalanced"), y, [], len(y), 0)
    assert {tuple(np.bincount(y[folds.train(fold)])) for fold in range(10)} == {(5, 3, 1)}


@pytest.fixture
def events():
    groups = np.repeat(np.arange(8), 3)
    return Study(
        np.zeros((24, 1)), (Feature("f"),), Classes(groups % 2, 2), [Recipe(), Recipe.of(eta=0.7)], (groups,)
    )


def test_no_event_is_on_both_sides_of_an_inner_fold(events):
    folds = events.folds(FoldOptions("loo"))
    for fold in range(8):
        inner = Split(events, folds.train(fold), folds.test(fold)).inner
        assert len(inner) == 5
        for split in inner:
            trained, tested = set(events.groups[split.train]), set(events.groups[split.test])
            assert not trained & tested
            assert trained | tested == set(range(8)) - {fold}


def test_whole_events_are_permuted_and_a_mixed_one_only_within_itself(events):
    events.y[:3] = [0, 1, 1]
    shuffles = np.array([events.permuted(number).y.reshape(8, 3) for number in range(30)])
    assert (np.ptp(shuffles[:, 1:], axis=2) == 0).all()
    assert (shuffles[:, 1:, 0].sum(axis=1) == 4).all()
    assert {tuple(event) for event in shuffles[:, 0]} == {(0, 1, 1), (1, 0, 1), (1, 1, 0)}
    assert len({tuple(labels) for labels in shuffles[:, 1:, 0]}) > 10


@pytest.mark.parametrize("stations", [np.arange(60) % 6, np.arange(60) // 11])
def test_no_fold_trains_on_its_own_stations_or_events(stations):
    events = np.arange(60) // 6
    study = Study(np.zeros((60, 1)), (Feature("f"),), Classes(events % 2, 2), [Recipe()], (stations, events))
    folds = study.folds(FoldOptions("loo"))
    assert sorted(folds.order) == list(range(60))
    for fold in range(len(folds)):
        outer = Split(study, folds.train(fold), folds.test(fold))
        assert outer.train.sum() > 30
        for split in outer, *outer.inner:
            assert not any(
                set(values[split.train]) & set(values[split.test]) for values in (stations, events)
            )


@given(st.lists(st.integers(0, 9), min_size=12, max_size=40, unique=False).filter(lambda t: len(set(t)) > 5))
def test_forward_folds_train_on_strictly_earlier_rows(times):
    times = np.array([*times, *range(10, 10 + len(times) // 2)], float)
    folds = make_folds(FoldOptions("forward", 4), None, [], len(times), 0, times)
    for fold in range(len(folds)):
        assert np.array_equal(folds.train(fold), times < times[folds.test(fold)].min())
        assert folds.train(fold).any()
