"""Seeded comparisons with statsmodels, which refits at every step and in every fold."""

import numpy as np
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.stattools import durbin_watson

from nvclass.data import Coded, Dataset, Feature, Grouping
from nvclass.engine.options import FoldOptions
from nvclass.execution.executor import Executor, Threads
from nvclass.regression import heldout
from nvclass.regression.fit import fit
from nvclass.regression.heldout import default_folds, hold_out, level_folds
from nvclass.regression.model import Model
from nvclass.regression.options import RegressOptions

SEEDS = st.integers(0, 10**6)
SCHEMES = st.sampled_from(["backward", "forward", "both"])


def dataset(x, y, groups=None):
    features = tuple(Feature(f"x{j}") for j in range(x.shape[1]))
    coded = None if groups is None else Coded(tuple(map(str, np.unique(groups))), groups)
    return Dataset(
        x,
        features,
        np.arange(1, len(y) + 1),
        response=y,
        label_name="y",
        groupings=(Grouping("g", coded),) if coded else (),
    )


def problem(seed, columns=3, rows=40):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)) + 0.7 * rng.normal(size=(rows, 1))
    y = x @ rng.normal(size=columns) + x[:, 0] * x[:, -1] + rng.normal(size=rows)
    return (x + rng.uniform(-3, 3, columns)) * rng.uniform(0.3, 3, columns), y


def design(x, terms):
    return np.column_stack([x[:, list(term)].prod(axis=1) for term in terms])


def refit_selection(matrix, y, scheme):
    """The kept columns, and each step as (entered, column)."""
    kept, steps = list(range(matrix.shape[1])) if scheme == "backward" else [0], []

    def prune():
        while len(kept) > 1 and (p := sm.OLS(y, matrix[:, kept]).fit().pvalues[1:]).max() >= 0.05:
            steps.append((False, kept.pop(1 + p.argmax())))

    if scheme == "backward":
        prune()
        return kept, steps
    while others := [j for j in range(matrix.shape[1]) if j not in kept]:
        p, best = min((sm.OLS(y, matrix[:, [*kept, j]]).fit().pvalues[-1], j) for j in others)
        if p >= 0.05:
            break
        kept.append(best)
        steps.append((True, best))
        if scheme == "both":
            prune()
    return sorted(kept), steps


@given(SEEDS, st.integers(1, 3), st.integers(1, 3))
def test_statistics_and_intervals(seed, columns, degree):
    x, y = problem(seed, columns, 60)
    fitted = fit(dataset(x, y), RegressOptions(degree=degree, stepwise="none"))
    found, terms = fitted.diagnostics, fitted.solution.terms
    ols = sm.OLS(y, design(x, terms)).fit()
    influence = ols.get_influence()
    pairs = {
        "coefficients": ols.params, "se": ols.bse, "t": ols.tvalues, "p": ols.pvalues, "r2": ols.rsquared,
        "adjusted_r2": ols.rsquared_adj, "f": ols.fvalue, "f_p": ols.f_pvalue, "aic": ols.aic, "bic": ols.bic,
        "durbin_watson": durbin_watson(ols.resid), "condition": np.linalg.cond(ols.model.exog),
        "leverage": influence.hat_matrix_diag, "cook": influence.cooks_distance[0],
        "studentised": influence.get_resid_studentized_external(np.sqrt(
            (ols.ssr - ols.resid * influence.resid_press) / (ols.df_resid - 1))),
        "press_rmse": np.sqrt(influence.ess_press / len(y)),
    }  # fmt: skip
    for name, expected in pairs.items():
        assert_allclose(getattr(found, name), expected, rtol=1e-6, err_msg=name)
    white = het_breuschpagan(ols.resid, np.vander(ols.fittedvalues, 3))
    assert_allclose([found.white.statistic, found.white.p], white[:2], rtol=1e-6)

    folds = default_folds(fitted.data, FoldOptions("kfold", 2), 0)
    new = x[:5] * 1.1
    predicted = Model.of(fitted, hold_out(fitted, folds, Executor()), None).predict(new)
    expected = ols.get_prediction(design(new, terms))
    assert_allclose(predicted.values + predicted.margin, expected.conf_int(obs=True)[:, 1], rtol=1e-6)
    assert_allclose(predicted.values - predicted.mean_margin, expected.conf_int()[:, 0], rtol=1e-6)


@given(SEEDS, SCHEMES)
def test_each_step_of_the_selection(seed, scheme):
    x, y = problem(seed, 4)
    fitted = fit(dataset(x, y), RegressOptions(degree=2, stepwise=scheme))
    kept, steps = refit_selection(design(x, fitted.factor.basis.terms), y, scheme)
    assert [(step.entered, step.term) for step in fitted.selection.steps] == steps
    assert fitted.selection.chosen.tolist() == kept


def test_a_long_elimination_keeps_its_accuracy():
    x, y = problem(3, 11, 150)
    fitted = fit(dataset(x, y), RegressOptions(degree=2))
    _, steps = refit_selection(design(x, fitted.factor.basis.terms), y, "backward")
    assert len(steps) > 55
    assert [(step.entered, step.term) for step in fitted.selection.steps] == steps


@settings(max_examples=15)
@given(SEEDS, SCHEMES, st.booleans(), st.booleans())
def test_each_fold_imputes_and_selects_for_itself(seed, scheme, gaps, grouped):
    x, y = problem(seed, 2, 24)
    if gaps:
        x[[1, 5, 14], [0, 0, 1]] = np.nan
    groups = np.arange(24) % 6 if grouped else None
    fitted = fit(dataset(x, y, groups), RegressOptions(degree=2, stepwise=scheme))
    found = hold_out(fitted, default_folds(fitted.data, FoldOptions(), 0), Executor())
    unit, expected = np.arange(24) if groups is None else groups, np.empty(24)
    for test in (unit == value for value in set(unit)):
        matrix = design(np.where(np.isnan(x), np.nanmedian(x[~test], axis=0), x), fitted.factor.basis.terms)
        kept, _ = refit_selection(matrix[~test], y[~test], scheme)
        expected[test] = sm.OLS(y[~test], matrix[~test][:, kept]).fit().predict(matrix[test][:, kept])
    assert_allclose(found.predicted[0], expected, rtol=1e-7)
    assert_allclose(found.rmse, np.sqrt(np.mean((expected - y) ** 2)))


@given(SEEDS, st.sampled_from([1e3, 1e9]))
def test_a_held_out_response_cannot_move_its_own_prediction(seed, shift):
    x, y = problem(seed, 2, 20)

    def first_prediction(response):
        fitted = fit(dataset(x, response), RegressOptions(degree=2))
        return hold_out(fitted, default_folds(fitted.data, FoldOptions(), 0), Executor()).predicted[0, 0]

    assert_allclose(first_prediction(y + shift * (np.arange(20) == 0)), first_prediction(y), rtol=1e-7)


def test_levels_are_left_out_whole():
    y = np.repeat([0.0, 1, 2, 5, 10], 3)
    x = (np.sqrt(y) + np.random.default_rng(0).normal(0, 0.05, 15))[:, None]
    fitted = fit(dataset(x, y), RegressOptions(degree=2, stepwise="none"))
    found = hold_out(fitted, level_folds(y), Executor(), fixed_terms=True)
    expected = [np.polyval(np.polyfit(x[y != v, 0], y[y != v], 2), x[row, 0]) for row, v in enumerate(y)]
    assert_allclose(found.predicted[0], expected)
    assert level_folds(np.arange(15.0)) is None


def test_blocks_and_workers_change_nothing(monkeypatch):
    fitted = fit(dataset(*problem(0)), RegressOptions(degree=2))
    folds = default_folds(fitted.data, FoldOptions("kfold", 5, 3), 0)
    alone = hold_out(fitted, folds, Executor())
    monkeypatch.setattr(heldout, "BLOCK_SECONDS", 0)
    assert np.array_equal(hold_out(fitted, folds, Threads(2)).predicted, alone.predicted)
