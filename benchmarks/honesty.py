"""Checks nvclass's statistical claims against a known truth: python -m benchmarks.honesty [PART ...]

The parts are coverage, others, confidence, candidates, importance and sensitivity. Each prints Markdown.
A model's true error is its error on many new rows from the same source.
"""

import itertools
import sys
from dataclasses import dataclass, replace

import numpy as np

from nvclass.data import Coded, Dataset, Feature, Grouping
from nvclass.engine import statistics
from nvclass.engine.accuracy import Accuracy
from nvclass.engine.calls import Calls
from nvclass.engine.comparison import Comparison
from nvclass.engine.evaluation import evaluate
from nvclass.engine.options import CheckOptions, DecisionOptions, FoldOptions
from nvclass.engine.study import Study
from nvclass.engine.training import fit
from nvclass.execution.executor import Executor
from nvclass.jobs.saved_classifier import rule_of
from nvclass.methods.recipe import Recipe

TABLES = 300
NEW_ROWS = 4000
GAPS = (0, 0.5, 1, 2.5)
UNEQUAL = (30, 20, 12, 8, 6, 4, 4, 3, 3, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1)
LDA = [Recipe.of("lda")]


@dataclass(frozen=True)
class Source:
    """Two normal classes, `gap` deviations apart. Four fifths of the variance lies between groups."""

    sizes: tuple[int, int]
    width: int
    gap: float
    groups: tuple[int, ...] = ()  # Their sizes.
    mixed: bool = False  # Groups hold both classes, as stations do, and only shift their rows.

    def table(self, rng):
        y, groupings = np.repeat([0, 1], self.sizes), ()
        if self.groups:
            member = np.repeat(np.arange(len(self.groups)), self.groups)
            y = (np.arange(len(member)) if self.mixed else member) % 2
            groupings = (Grouping("group", Coded(tuple(map(str, range(len(self.groups)))), member)),)
        x = rng.normal(size=(len(y), self.width))
        if self.groups:
            x = x * 0.2**0.5 + rng.normal(size=(len(self.groups), self.width))[member] * 0.8**0.5
        x[:, 0] += self.gap * y
        features = tuple(Feature(f"f{column}") for column in range(self.width))
        return Dataset(x, features, np.arange(1, len(y) + 1), Coded(("a", "b"), y), groupings=groupings)

    def new_rows(self, rng):
        return replace(self, sizes=(NEW_ROWS // 2,) * 2, groups=()).table(rng)


def held_out(study, data, options=FoldOptions(), checks=CheckOptions()):  # noqa: B008
    options = study.fold_options(options)
    evaluation = evaluate(study, options, study.folds(options), checks, Executor())
    found = evaluation.held_out
    return evaluation, Accuracy(Calls(data, found.rows, ("a", "b"), [found.output], rule_of(study), True))


def covered(source, recipes=LDA, options=FoldOptions(), test=None, tables=TABLES):  # noqa: B008
    """The shares of tables whose intervals hold the true error and AUC, that beat guessing, and the width."""
    found = []
    for seed in range(tables):
        rng = np.random.default_rng([seed, *source.sizes, source.width, int(10 * source.gap)])
        data, new = source.table(rng), source.new_rows(rng)
        study = Study.of(data, recipes)
        model = fit(study, Executor()).model
        if test:
            rows = test.table(rng)
            accuracy = Accuracy(Calls(rows, np.arange(len(rows.x)), ("a", "b"), [model.answer(rows.x)]))
        else:
            accuracy = held_out(study, data, options)[1]
        scores, auc = model.answer(new.x), accuracy.auc
        error = accuracy.at_priors.error if accuracy.at_priors else accuracy.error
        true_auc = statistics.area(scores.probability[:, 1], new.labels.codes == 1)
        plain = statistics.wilson(error.value, len(data.x))
        found.append(
            [
                error.low <= (scores.call != new.labels.codes).mean() <= error.high,
                auc.low <= true_auc <= auc.high,
                accuracy.better_than_guessing,
                (error.high - error.low) / (plain.high - plain.low),
            ]
        )
    return np.mean(found, axis=0)


def coverage_table(cells, gaps):
    print(f"| Table | {' | '.join(f'{gap:g} apart' for gap in gaps)} |\n|---|{'--:|' * len(gaps)}")
    found = []
    for name, source, keywords in cells:
        tests = [keywords.get("test") and replace(keywords["test"], gap=gap) for gap in gaps]
        found.append(
            [
                covered(replace(source, gap=g), **keywords | {"test": t})
                for g, t in zip(gaps, tests, strict=True)
            ]
        )
        print(f"| {name} | {' | '.join(f'{100 * one[0]:.0f}' for one in found[-1])} |", flush=True)
    found = np.array(found)
    for place, name in enumerate(["error", "AUC"]):
        print(
            f"\nThe {name}'s interval: least {found[..., place].min():.1%}, mean "
            f"{found[..., place].mean():.1%}."
        )
    print(
        f"Noise is called better than guessing in {found[:, 0, 2].mean():.1%}, at most "
        f"{found[:, 0, 2].max():.1%}."
    )
    return found


def coverage():
    cells = [
        (f"{rows} rows, {width} feature{'s' if width > 1 else ''}", Source((rows // 2,) * 2, width, 0), {})
        for rows, width in itertools.product((20, 50, 200), (1, 5))
    ]
    cells += [
        ("6 groups of 10 rows", Source((0, 0), 5, 0, (10,) * 6), {}),
        ("6 groups of 10 rows, 1 feature", Source((0, 0), 1, 0, (10,) * 6), {}),
        ("6 stations of 20 rows", Source((0, 0), 5, 0, (20,) * 6, mixed=True), {}),
        ("20 groups of 1 to 30 rows", Source((0, 0), 5, 0, UNEQUAL), {}),
        (
            "a test file of 10 groups of 10",
            Source((25, 25), 5, 0),
            {"test": Source((0, 0), 5, 0, (10,) * 10)},
        ),
        (
            "190 + 10 rows, Priors=equal",
            Source((190, 10), 5, 0),
            {"recipes": [Recipe.of("lda", priors="equal")]},
        ),
    ]
    widths = coverage_table(cells, GAPS)[4:6, -1, 3]
    print(f"With 200 rows 2.5 apart, it is {widths.max():.2f} times as wide as Wilson's on all rows.")


def others():
    source, tenfold = Source((25, 25), 5, 0), FoldOptions("kfold")
    nested = {"recipes": [Recipe.of("lda"), Recipe.of("qda")], "options": FoldOptions("kfold", 5)}
    cells = [
        ("50 rows, network", source, {"recipes": [Recipe()]}),
        ("50 rows, ten folds", source, {"options": tenfold}),
        ("50 rows, a nested choice of lda or qda", source, nested),
    ]
    coverage_table(cells, (0, 1, 2.5))


def confidence():
    gaps = (1, 1.5, 2, 3)
    print(f"| Method | {' | '.join(f'{gap} apart' for gap in gaps)} |\n|---|{'--:|' * len(gaps)}")
    for method in ("network", "lda", "qda", "margin"):
        cells = []
        for gap in gaps:
            source, right = Source((30, 30), 10, gap), []
            for seed in range(200):
                rng = np.random.default_rng([seed, int(10 * gap)])
                study = Study.of(
                    source.table(rng), [Recipe.of(method)], decisions=DecisionOptions(min_confidence=0.9)
                )
                new = source.new_rows(rng)
                scores = fit(study, Executor()).model.answer(new.x)
                right.append((scores.call == new.labels.codes)[scores.probability.max(axis=1) >= 0.9])
            right = np.concatenate(right)
            cells.append(
                f"{1 - right.mean():.1%} of {len(right) / 200 / NEW_ROWS:.2%}" if len(right) else "none"
            )
        print(f"| {method} | {' | '.join(cells)} |", flush=True)


def candidates():
    """Eight candidates that are equal by symmetry: each sees the classes through its own column."""
    worse = []
    for seed in range(TABLES):
        data = Source((30, 30), 8, 0).table(np.random.default_rng(seed))
        data.x[:] += data.labels.codes[:, None]
        alone = (replace(data, x=data.x[:, [column]], features=data.features[:1]) for column in range(8))
        decisions = np.array([held_out(Study.of(one, LDA), one)[0].held_out.decisions for one in alone])
        compared = Comparison(Study.of(data, LDA * 8), np.arange(60), decisions, {})
        worse.append(any(map(compared.worse, range(8))))
    print(f"Among eight equal candidates, one is called worse in {np.mean(worse):.1%} of runs.")


def importance():
    """The third column is noise, and follows the second, which is noise too, or else the first."""
    for followed, name in ((1, "another noise column"), (0, "the telling column")):
        rises = []
        for seed in range(TABLES):
            rng = np.random.default_rng(seed)
            data = Source((30, 30), 3, 1.5).table(rng)
            data.x[:, 2] = data.x[:, followed] + 0.1 * data.x[:, 2]
            rises.append(
                held_out(Study.of(data, LDA), data, checks=CheckOptions(importance=True))[0].importance["f2"]
            )
        print(f"A column that only follows {name} has an importance of {100 * np.mean(rises):+.2f} points.")


def sensitivity():
    decisions, source = DecisionOptions(positive="b", sensitivity=0.9), Source((120, 60), 5, 1.5)
    for method in ("network", "lda", "qda", "logistic", "margin", "forest"):
        caught = []
        for seed in range(100):
            rng = np.random.default_rng(seed)
            model = fit(
                Study.of(source.table(rng), [Recipe.of(method)], decisions=decisions), Executor()
            ).model
            new = source.new_rows(rng)
            caught.append(model.answer(new.x[new.labels.codes == 1]).call.mean())
        print(f"Sensitivity=0.9 with {method} catches {np.mean(caught):.1%} of new positives.", flush=True)


PARTS = {part.__name__: part for part in (coverage, others, confidence, candidates, importance, sensitivity)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
        print()
