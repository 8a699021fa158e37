"""Seeded comparisons with statsmodels, which refits at every step and in every fold."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import pearsonr
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.stattools import durbin_watson
from statsmodels.tools.eval_measures import rmse

from benchmarks.regression_intervals import dataset, regression
from nvclass.engine import study as studies
from nvclass.engine.correlations import Correlations
from nvclass.engine.crossval import cross_validate
from nvclass.engine.options import FoldOptions
from nvclass.engine.regression import level_folds
from nvclass.engine.study import Study
from nvclass.engine.training import fit
from nvclass.execution.executor import Executor, Threads
from nvclass.methods.recipe import Recipe

SEEDS = st.integers(0, 10**6)
SCHEMES = st.sampled_from(["backward", "forward", "both"])
few = settings(max_examples=8)


def study(x, y, **options):
    return Study.of(dataset(x, y), [Recipe.of("polynomial", **options)])


def analysis(x, y, **options):
    return fit(study(x, y, **options), Executor()).model.fitted.analysis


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


@few
@given(SEEDS, st.integers(1, 3), st.integers(1, 3))
def test_statistics_and_intervals(seed, columns, degree):
    x, y = problem(seed, columns, 60)
    result = regression(dataset(x, y), scheme="kfold", degree=degree, stepwise="none")
    found, terms = result.analysis.diagnostics, result.analysis.solution.terms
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
    auxiliary = sm.OLS(ols.resid**2, np.vander(ols.fittedvalues, 3, increasing=True)).fit()
    assert_allclose(
        [*found.white.coefficients, found.white.r2], [*auxiliary.params, auxiliary.rsquared], rtol=1e-5
    )

    new = x[:5] * 1.1
    bounds = result.predictor.predict(dataset(new, y[:5])).bounds
    expected = ols.get_prediction(design(new, terms))
    assert_allclose(bounds["upper"], expected.conf_int(obs=True)[:, 1], rtol=1e-6)
    assert_allclose(bounds["mean_lower"], expected.conf_int()[:, 0], rtol=1e-6)


def test_after_selection_the_mean_and_the_overall_test_are_the_full_model_s():
    x, y = problem(1)
    result, terms = regression(dataset(x, y), degree=2), analysis(x, y, degree=2).factor.basis.terms
    full, selected = (sm.OLS(y, design(x, kept)).fit() for kept in (terms, result.analysis.solution.terms))
    assert selected.df_model < full.df_model
    assert_allclose([result.analysis.overall.f, result.analysis.overall.p], [full.fvalue, full.f_pvalue])
    assert_allclose(result.analysis.diagnostics.f, selected.fvalue)
    upper = np.maximum(full.get_prediction().conf_int()[:, 1], selected.fittedvalues)
    assert_allclose(result.predictor.predict(dataset(x, y)).bounds["mean_upper"], upper)


def test_among_more_terms_than_rows_the_overall_test_is_bonferroni_s():
    x, y = problem(2, 30, 20)
    best = min((sm.OLS(y, sm.add_constant(column)).fit() for column in x.T), key=lambda ols: ols.f_pvalue)
    found = analysis(x, y).overall
    assert_allclose([found.f, found.p], [best.fvalue, 30 * best.f_pvalue])


def test_correlations_use_the_rows_that_each_pair_has():
    x, y = problem(0)
    x[[1, 5, 14], [0, 0, 1]] = np.nan
    found, present = Correlations.of(dataset(x + 1e6, y)), ~np.isnan(x[:, 0])
    assert_allclose(found.matrix, pd.DataFrame(np.column_stack([x, y])).corr(), atol=1e-9)
    assert_allclose(found.p[0], pearsonr(x[present, 0], y[present]).pvalue, rtol=1e-6)


@few
@given(SEEDS, SCHEMES)
def test_each_step_of_the_selection(seed, scheme):
    x, y = problem(seed, 4)
    fitted = analysis(x, y, degree=2, stepwise=scheme)
    kept, steps = refit_selection(design(x, fitted.factor.basis.terms), y, scheme)
    assert [(step.entered, step.term) for step in fitted.selection.steps] == steps
    assert fitted.selection.chosen.tolist() == kept


def test_a_long_elimination_keeps_its_accuracy():
    x, y = problem(3, 11, 150)
    fitted = analysis(x, y, degree=2)
    _, steps = refit_selection(design(x, fitted.factor.basis.terms), y, "backward")
    assert len(steps) > 55
    assert [(step.entered, step.term) for step in fitted.selection.steps] == steps


@few
@given(SEEDS, SCHEMES, st.booleans(), st.booleans())
def test_each_fold_imputes_and_selects_for_itself(seed, scheme, gaps, grouped):
    x, y = problem(seed, 2, 24)
    if gaps:
        x[[1, 5, 14], [0, 0, 1]] = np.nan
    groups = np.arange(24) % 6 if grouped else None
    found = regression(dataset(x, y, groups), degree=2, stepwise=scheme)
    fitted, unit = found.analysis, np.arange(24) if groups is None else groups
    expected, guesses = np.empty((2, 24))
    for test in (unit == value for value in set(unit)):
        matrix = design(np.where(np.isnan(x), np.nanmedian(x[~test], axis=0), x), fitted.factor.basis.terms)
        kept, _ = refit_selection(matrix[~test], y[~test], scheme)
        expected[test] = sm.OLS(y[~test], matrix[~test][:, kept]).fit().predict(matrix[test][:, kept])
        guesses[test] = y[~test].mean()
    assert_allclose(found.predicted, expected, rtol=1e-7)
    assert_allclose([found.score.rmse, found.score.baseline_rmse], rmse([expected, guesses], y, axis=1))


@few
@given(SEEDS, st.sampled_from([1e3, 1e9]))
def test_a_held_out_response_cannot_move_its_own_prediction(seed, shift):
    x, y = problem(seed, 2, 20)

    def first_prediction(response):
        one = study(x, response, degree=2)
        return cross_validate(one, one.folds(FoldOptions("kfold", 3)), Executor()).decisions[0, 0]

    assert_allclose(first_prediction(y + shift * (np.arange(20) == 0)), first_prediction(y), rtol=1e-7)


def test_levels_are_left_out_whole():
    y = np.repeat([0.0, 1, 2, 5, 10], 3)
    x = (np.sqrt(y) + np.random.default_rng(0).normal(0, 0.05, 15))[:, None]
    found = regression(dataset(x, y), degree=2, stepwise="none").by_level
    expected = [np.polyval(np.polyfit(x[y != v, 0], y[y != v], 2), x[row, 0]) for row, v in enumerate(y)]
    assert_allclose(found.decisions[0], expected)
    assert level_folds(study(x, np.arange(15.0))) is None


def test_blocks_and_workers_change_nothing(monkeypatch):
    one = study(*problem(0), degree=2)
    folds = one.folds(FoldOptions("kfold", 5, 3))
    alone = cross_validate(one, folds, Executor())
    monkeypatch.setattr(studies, "BLOCK_SECONDS", 0)
    assert np.array_equal(cross_validate(one, folds, Threads(2)).decisions, alone.decisions)
