"""The procedure in words."""

from collections.abc import Sequence

from nvclass.engine.folds import Folds
from nvclass.engine.permutation import PermutationTest
from nvclass.engine.study import Study
from nvclass.keys import show
from nvclass.methods import load_method
from nvclass.methods.contract import Shape
from nvclass.methods.recipe import Recipe
from nvclass.report.classification.accuracy import Accuracy, interval
from nvclass.version import __version__
from nvclass.wording import counted, percent

TRANSFORMS = {"log": "log transform", "power": "power transform"}
SELECTIONS = {"forward": "forward feature selection", "correlation": "feature selection by correlation"}


def method_name(recipes: Sequence[Recipe]) -> str:
    recipe = recipes[0]
    if len(recipes) > 1:
        return f"the best of {len(recipes):,} candidates"
    method = load_method(recipe.method)
    return method.describe(recipe, Shape(0, 0, 2)) if method.describe else method.title


def methods_paragraph(study: Study, folds: Folds, accuracy: Accuracy, test: PermutationTest | None) -> str:
    recipes, summary, inner = study.recipes, accuracy.summary, study.decisions.inner_folds
    groups = "" if study.groups is None else f" in {len(set(study.groups.tolist())):,} groups"
    text = (
        f"We classified {counted(len(study.y), 'pattern')}{groups} "
        f"({counted(len(study.features), 'feature')}, {study.classes} classes) with {method_name(recipes)}, "
        f"using nvclass {__version__} (seed {study.seed}). The error was estimated by {folds.description}"
    )
    if folds.scheme == "rebalanced":
        unit = "pattern" if study.groups is None else "group"
        text += f", in which each fold also omits a {unit} of every other class"
    steps = [
        "imputation" * (not study.complete),
        *(TRANSFORMS.get(recipe.transform) for recipe in recipes),
        "scaling" * any(recipe.scaling for recipe in recipes),
        *(SELECTIONS.get(recipe.select) for recipe in recipes),
    ]
    if named := list(dict.fromkeys(filter(None, steps))):
        text += f". Preparation ({', '.join(named)}) was fitted on each fold's training patterns only"
    if len(recipes) > 1:
        text += f". The candidate was chosen anew inside each fold, by {inner}-fold cross-validation"
    if study.decisions.calibrate:
        text += f". Probabilities were calibrated by Platt scaling on {inner} inner folds"
    if study.common_priors != "data":
        text += f". Class priors were {show(study.common_priors)}"
    text += (
        f". The error was {percent(summary.rate.value)} (approximate 95% interval {interval(summary.rate)}), "
        f"against {percent(summary.baseline)} for always guessing the commonest class; the balanced error "
        f"was {percent(summary.balanced_error)} and the AUC {accuracy.auc:.3f}."
    )
    return text + (
        f" A test with {len(test.shuffled):,} label permutations gave p = {test.p:.3g}." if test else ""
    )
