"""Everything that a cross-validation finds, for either target."""

from dataclasses import dataclass

from nvclass.engine import refits
from nvclass.engine.comparison import Comparison
from nvclass.engine.crossval import Explainer, HeldOut, cross_validate
from nvclass.engine.folds import Folds
from nvclass.engine.options import CheckOptions, FoldOptions
from nvclass.engine.study import Study
from nvclass.execution.executor import Executor


@dataclass(frozen=True)
class Evaluation:
    study: Study
    held_out: HeldOut
    comparison: Comparison | None
    permutation: refits.PermutationTest | None
    importance: dict[str, float]
    learning_curve: refits.LearningCurve | None


def evaluate(
    study: Study,
    options: FoldOptions,
    folds: Folds,
    checks: CheckOptions,
    executor: Executor,
    explainer: Explainer | None = None,
) -> Evaluation:
    held_out, count = cross_validate(study, folds, executor, explainer), checks.permutations
    return Evaluation(
        study,
        held_out,
        Comparison.on_outer_folds(study, held_out) if len(study.recipes) > 1 else None,
        refits.permutation_test(study, options, held_out, count, executor) if count else None,
        refits.importance(study, held_out, executor) if checks.importance else {},
        refits.learning_curve(study, folds, executor) if checks.learning_curve else None,
    )
