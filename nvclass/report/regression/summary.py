"""The head of a regression's report, and the paragraph that closes it."""

from collections.abc import Iterator

from nvclass.engine.regression import Regression
from nvclass.report import candidates
from nvclass.report.document import Block, Section
from nvclass.report.procedure import (
    constant_notes,
    fold_notes,
    held_together,
    method_name,
    procedure,
    unusable_notes,
)
from nvclass.report.refits import refit_lines
from nvclass.report.regression.accuracy import picture
from nvclass.report.regression.numbers import between, figure
from nvclass.report.regression.predictions import interval_notes
from nvclass.report.selection import preparation_notes
from nvclass.version import __version__
from nvclass.wording import counted


def conclusion(result: Regression, equation: list[Block]) -> list[Block]:
    score, data, compared = result.score, result.data, result.evaluation.comparison
    how = f"{'nested ' if compared else ''}{result.held_out.folds.description}"
    unit = (data.groupings[0].unit or "group") if data.group_names else "row"
    size = f"{counted(len(data.features), 'feature')} in {counted(len(data.x), 'row')}"
    method = f"Predicted from {size} with {method_name(result.study)}, and tested by {how}."
    return [
        f"Expect predictions of {data.label_name} for new {unit}s to be off by about "
        f"{figure(score.rmse)} (root-mean-square error, RMSE; {between(score.interval)}). "
        f"Always guessing the mean would be off by {figure(score.baseline_rmse)}.",
        *cautions(result),
        f"{method} {held_together(data)}".strip(),
        *(candidates.nesting_lines(compared, result.trained.winner) if compared else []),
        *refit_lines(result.evaluation),
        *equation,
        picture(result),
    ]


def cautions(result: Regression) -> Iterator[str]:
    """What a reader must know before quoting the headline."""
    score, unseen = result.score, result.level_rmse
    if not score.better_than_guessing:
        if score.rmse < 0.8 * score.baseline_rmse:
            yield "There are too few independent samples to show that this is better than guessing the mean."
        else:
            remedy = "; Method=auto tries the most ways to use these" if result.analysis else ""
            yield (
                "The result is no better than guessing the mean, as far as these data can show. Measure "
                f"other features or more samples{remedy}."
            )
    if unseen is not None:
        # The errors of an exact fit are rounding, and their ratio means nothing.
        worse = unseen > 1.2 * score.rmse + 1e-9 * score.baseline_rmse
        yield (
            f"The {len(result.data.x):,} rows repeat only {len(result.levels)} values of "
            f"{result.data.label_name}. For a value that the model has not seen, expect {figure(unseen)}"
            + (f", not {figure(score.rmse)}." if worse else ".")
            + (" That is worse than guessing the mean." if worse and unseen > score.baseline_rmse else "")
        )
    yield from fold_notes(result.held_out, "alarms")


def notes(result: Regression) -> Iterator[str]:
    held_out = result.held_out
    yield from fold_notes(held_out)
    yield from unusable_notes(
        result.extras["unusable"], result.data, held_out.rows, "In use there would be no prediction"
    )
    yield from (note for note in result.trained.model.fitted.notes if note not in held_out.tally("notes"))
    yield from constant_notes(held_out)
    yield from preparation_notes(result.trained, result.data)
    yield from interval_notes(result.intervals)
    if compared := result.evaluation.comparison:
        yield from candidates.failures(compared)


def methods(result: Regression, selection: str) -> Section:
    study, data, score, test = result.study, result.data, result.score, result.evaluation.permutation
    sentences = [
        f"We predicted {data.label_name} from {counted(len(data.features), 'feature')} in "
        f"{counted(len(data.x), 'row')} with {method_name(study)}, using nvclass {__version__} "
        f"(seed {study.seed}).",
        procedure(study, data, result.held_out.folds),
        selection,
        f"The RMSE was {figure(score.rmse)} (approximate {between(score.interval)}), against "
        f"{figure(score.baseline_rmse)} for always predicting the training mean.",
        f"A test with {len(test.shuffled):,} permutations gave p = {test.p:.3g}." if test else "",
        *cautions(result),
    ]
    return Section("Methods paragraph", [" ".join(filter(None, sentences))])
