"""Method=auto: unlike classifiers, each tuned and then weighted on inner folds of the training rows."""

import numpy as np

from nvclass import progress
from nvclass.data import Array, Arrays, part_of, prefixed
from nvclass.methods.auto import pooling
from nvclass.methods.auto.members import MEMBERS
from nvclass.methods.auto.sample import Inputs, Sample
from nvclass.methods.contract import Fitted, Method, Problem, Scores, Shape, one_at_a_time
from nvclass.methods.recipe import Recipe
from nvclass.prepare.partition import stratified_parts

PARTS = 5
ENOUGH_HELD_OUT = 2000  # A large table needs only some of its inner folds.
ROWS_AT_ONCE = 2048
IMPOSSIBLE = -1e4  # Log odds whose exponential is exactly 0.
UNTUNED = (
    "Method=auto could hold no training rows out, because there are too few rows or groups in each class. "
    "Its members have cautious settings and equal weights."
)


def _fit_one(problem: Problem) -> Fitted:
    rng = np.random.default_rng(problem.seed)
    x, labels = problem.training
    groups = None if problem.groups is None else problem.groups[problem.train]
    sample = Sample.of(x, labels)
    log_shares = np.log(sample.shares)
    held, evidence = _hold_out(x, sample, groups, rng)

    # Each member keeps the setting whose calibrated evidence has the least loss.
    tried = [[pooling.calibrate(each, log_shares, held) for each in member] for member in evidence]
    choices = [int(np.argmin([loss for _, _, loss in member])) for member in tried]
    multiples, calibrated, _ = zip(
        *(t[choice] for t, choice in zip(tried, choices, strict=True)), strict=True
    )
    weights = pooling.blend(np.array(calibrated), held) * sample.learnable
    sharpness, share_power = weights * np.array(multiples).T

    offsets = np.log(problem.priors[sample.view["classes"]]) + share_power.sum() * log_shares
    arrays = sample.view | {"sharpness": sharpness, "offsets": offsets, "count": np.array(problem.classes)}
    for member, choice, weight in zip(MEMBERS, choices, weights, strict=True):
        progress.pulse(0.9)
        if weight:
            model = next(member.fit(sample, [member.settings[choice]], rng, True))
            arrays |= prefixed(f"{member.name}.", model)
    trace = {
        "weights": weights,
        "choices": np.array(choices),
        "held_out": np.array(len(held.y)),
        "errors": np.array([held.errors(each) for each in calibrated]),
        "losses": np.array([held.loss(each) for each in calibrated]),
    }
    return Fitted(arrays, trace, (UNTUNED,) if sample.learnable and not len(held.y) else ())


def _hold_out(
    x: Array, whole: Sample, groups: Array | None, rng: np.random.Generator
) -> tuple[pooling.HeldOut, list[Array]]:
    """Inner cross-validation. A member's evidence is shaped (settings, classes, held-out rows)."""
    part = stratified_parts(whole.y, groups, PARTS, rng)
    evidence = [np.zeros((len(member.settings), whole.classes, len(x))) for member in MEMBERS]
    base = np.full((whole.classes, len(x)), IMPOSSIBLE)
    scored = np.zeros(len(x), bool)
    for number in range(PARTS):
        train = part != number
        # A row whose class is missing from the other parts says nothing about any member.
        test = np.flatnonzero(~train & np.isin(whole.y, whole.y[train]))
        if not len(test) or scored.sum() >= ENOUGH_HELD_OUT:
            continue
        sample = Sample.of(x[train], whole.y[train])
        if not sample.learnable:
            continue
        test = rng.permutation(test)[: 2 * ENOUGH_HELD_OUT]
        inputs, known = Inputs.of(sample.view, x[test]), sample.view["classes"][:, None]
        base[known, test], scored[test] = np.log(whole.shares)[known], True
        for member, answers in zip(MEMBERS, evidence, strict=True):
            progress.pulse(0.9 * number / PARTS)
            for answer, model in zip(answers, member.fit(sample, member.settings, rng, False), strict=True):
                answer[known, test] = member.evidence(model, inputs).T
    held = pooling.HeldOut(whole.y[scored], base.compress(scored, axis=1))
    return held, [answers.compress(scored, axis=2) for answers in evidence]


fit = one_at_a_time(_fit_one)


def score(arrays: Arrays, x: Array) -> Scores:
    models = [
        (member, sharpness, part_of(arrays, f"{member.name}."))
        for member, sharpness in zip(MEMBERS, arrays["sharpness"], strict=True)
        if sharpness
    ]
    logits = np.full((len(x), int(arrays["count"])), -np.inf)
    for start in range(0, len(x), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        inputs = Inputs.of(arrays, x[rows])
        terms = (sharpness * member.evidence(model, inputs) for member, sharpness, model in models)
        logits[rows, arrays["classes"]] = sum(terms, arrays["offsets"])
    return Scores.from_logits(logits)


def seconds(recipe: Recipe, shape: Shape) -> float:
    return 0.05 + 5e-4 * shape.rows * (1 + min(shape.inputs, 500) / 100 + shape.classes / 30)


METHOD = Method("an automatically weighted ensemble", fit, seconds, score)
