"""The procedure in words, for either target."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from nvclass.data import Array, Dataset
from nvclass.engine.ranges import reasons
from nvclass.methods import load_method
from nvclass.methods.recipe import Recipe
from nvclass.wording import counted, listed, named, quoted

if TYPE_CHECKING:  # Applying a model need not load what trains one.
    from nvclass.engine.crossval import HeldOut
    from nvclass.engine.folds import Folds
    from nvclass.engine.study import Study

STEPS = {
    "snv": "standard normal variate",
    "derivative": "Savitzky-Golay derivative",
    "both": "standard normal variate, Savitzky-Golay derivative",
    "log": "log transform",
    "power": "power transform",
    "forward": "forward feature selection",
    "correlation": "feature selection by correlation",
}


def method_name(study: Study, recipe: Recipe | None = None) -> str:
    if recipe is None and len(study.recipes) > 1:
        return f"the best of {len(study.recipes):,} candidates"
    recipe = recipe or study.recipes[0]
    method = load_method(recipe.method)
    return method.describe(recipe, study.shape(recipe)) if method.describe else method.title


def held_together(data: Dataset) -> str:
    """What was held out together, as sentences; empty for independent rows."""
    if not data.groupings:
        return ""
    first, *others = data.groupings
    count = counted(len(first.values.names), first.unit or "group")
    subject = "Copies of a row" if first.name is None else f"Rows with the same {quoted(first.name)}"
    text = f"{subject} were held out together ({count})."
    if len(first.values.names) == len(data.x):
        text = f"No two rows share a {quoted(str(first.name))}, so each was held out alone."
    if names := [grouping.name for grouping in others if grouping.name is not None]:
        text += f" No training row shared its {named(names)} with a held-out row."
    if any(grouping.name is None for grouping in others):
        text += " No copy of a held-out row was trained on."
    return text


def procedure(study: Study, data: Dataset, folds: Folds) -> str:
    """Sentences for a methods paragraph: the folds, and all that was fitted inside them."""
    recipes, inner = study.recipes, study.training.inner_folds
    text = f"The error was estimated by {folds.description}"
    if folds.scheme == "rebalanced":
        text += (
            f", in which each fold also omits a {'group' if study.groupings else 'row'} of every other class"
        )
    if folds.scheme == "forward":
        text += f", in which each of the {len(folds.tested):,} later rows is predicted from earlier rows only"
    sentences = [f"{text}.", held_together(data)]
    steps = [
        None if study.complete else "imputation",
        *(STEPS.get(step) for recipe in recipes for step in (recipe.spectral, recipe.transform)),
        "scaling" if any(r.scaling and load_method(r.method).scaled for r in recipes) else None,
        *(STEPS.get(recipe.select) for recipe in recipes),
    ]
    if used := list(dict.fromkeys(filter(None, steps))):
        sentences.append(f"Preparation ({', '.join(used)}) was fitted on each fold's training rows only.")
    if len(recipes) > 1:
        sentences.append(f"The candidate was chosen anew inside each fold, by {inner}-fold cross-validation.")
    return " ".join(filter(None, sentences))


def fold_notes(held_out: HeldOut, name: str = "notes") -> Iterator[str]:
    """The methods' `notes` or `alarms`, with how many folds had them."""
    folds = len(held_out.folds)
    for note, count in held_out.tally(name).items():
        yield note if count == folds else f"{note} (In {count:,} of {folds:,} folds.)"


def constant_notes(held_out: HeldOut) -> Iterator[str]:
    if sometimes := [
        name for name, count in held_out.tally("constant").items() if count < len(held_out.folds)
    ]:
        yield f"Constant in some folds' training rows, and so without effect there: {listed(sometimes)}."


def unusable_notes(found: Array, data: Dataset, rows: Array, opening: str = "No answer") -> Iterator[str]:
    """`found` is the extra `unusable`, for these rows of the table."""
    why = reasons(found[: len(rows)], data.features)
    for code, reason in enumerate(why.names[:5]):
        marked = rows[why.codes == code]
        names = listed([*map(data.row_name, marked[:8]), *marked[8:]])
        yield f"{opening} for {counted(len(marked), 'row')} ({reason}): {names}."
