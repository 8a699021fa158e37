"""Settings that do not suit the data, found before anything is fitted."""

from collections.abc import Iterator

from nvclass.data import Dataset
from nvclass.engine.study import Study
from nvclass.errors import InputError, SettingError
from nvclass.methods import load_method, methods_for
from nvclass.methods.contract import Outline
from nvclass.methods.recipe import Recipe
from nvclass.prepare.spectra import LEAST_COLUMNS
from nvclass.wording import listed, named, quoted


def outline(study: Study, recipe: Recipe, data: Dataset, fits: int = 1, permutations: int = 0) -> Outline:
    levels = tuple(len(feature.levels) for feature in study.features if feature.levels)
    return Outline(
        study.shape(recipe), len(study.features), study.width, data.source.name, fits, permutations, levels
    )


def mismatches(study: Study, data: Dataset, fits: int = 1, permutations: int = 0) -> Iterator[InputError]:
    classes, numbers = data.layout.classes, sum(feature.levels is None for feature in study.features)
    for recipe in study.recipes:
        method = load_method(recipe.method)
        if not (method.score if classes else method.predict):
            cause = f"{recipe.method} cannot predict {'classes' if classes else 'a number'}."
            yield SettingError("Method", cause, f"Use one of {', '.join(methods_for(bool(classes)))}.")
            continue
        if classes and isinstance(recipe.priors, tuple) and len(recipe.priors) != len(classes):
            cause = f"Priors lists {len(recipe.priors)} shares, but there are {len(classes)} classes."
            yield SettingError("Priors", cause, f"Give one for each of {listed(classes)}.")
        if recipe.spectral != "none" and numbers < LEAST_COLUMNS:
            cause = f"Spectral needs at least {LEAST_COLUMNS} columns of numbers, and there are {numbers}."
            yield SettingError("Spectral", cause, "Remove it.")
        yield from method.check(recipe, outline(study, recipe, data, fits, permutations))
    decisions = study.decisions
    if decisions.positive is not None and study.positive is None:
        cause = f"Positive is {quoted(decisions.positive)}, and there is no such class."
        yield SettingError("Positive", cause, f"Give one of {named(classes)}.")
    if decisions.sensitivity and decisions.positive is None:
        cause = "Sensitivity needs to know which class to catch."
        yield SettingError("Sensitivity", cause, f"Set Positive to one of {named(classes)}.")
    if decisions.sensitivity and decisions.min_confidence:
        cause = "MinConfidence would leave unanswered the doubtful rows that Sensitivity must catch."
        yield SettingError("MinConfidence", cause, "Set one of the two.")
