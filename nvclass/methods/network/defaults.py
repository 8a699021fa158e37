"""What `auto` means in the network's keys."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from nvclass.methods import pls
from nvclass.methods.contract import Problem, Shape
from nvclass.methods.network.options import Options
from nvclass.methods.network.structure import layer_sizes
from nvclass.methods.recipe import Recipe

FOR_CLASSES = {"eta": 0.05, "sigma": 0.3, "decay": 0.0, "max_cycles": 200, "tolerance": 0.001}


@functools.lru_cache(maxsize=256)
def for_shape(recipe: Recipe, shape: Shape) -> Recipe:
    """With a number for each `auto`, but for a response's Decay, which depends on the training rows."""
    options = recipe.options
    values = FOR_CLASSES if shape.classes else _for_response(options, shape)
    chosen = {name: value for name, value in values.items() if getattr(options, name) == "auto"}
    return replace(recipe, options=replace(options, **chosen))


def _for_response(options: Options, shape: Shape) -> dict[str, float]:
    last_hidden, inputs = layer_sizes(options, shape.inputs, 0)[-2], max(shape.inputs, 1)
    return {
        # A linear unit diverges once Eta times the squared length of its input passes 2.
        "eta": min(0.01, 0.5 / last_hidden, 1 / inputs) * (1 - options.momentum),
        "sigma": min(0.3, inputs**-0.5),  # Hidden units start unsaturated.
        "max_cycles": min(max(400_000 // shape.rows, 200), 2000),
        "tolerance": 0.0,
    }


def settled(problems: Sequence[Problem]) -> list[Problem]:
    """With a number for every `auto`."""
    problems = [
        replace(p, recipe=for_shape(p.recipe, Shape(len(p.x), p.x.shape[1], p.classes))) for p in problems
    ]
    open_places = [place for place, problem in enumerate(problems) if problem.options.decay == "auto"]
    linear = pls.fit([replace(problems[place], recipe=Recipe.of("pls")) for place in open_places])
    for place, fitted in zip(open_places, linear, strict=True):
        # As in a Bayesian fit, the penalty grows with the noise. A linear model's held-out error bounds that.
        problem, errors = problems[place], fitted.trace["inner_rmse"]
        noise = (errors.min() / errors[0]) ** 2 if errors[0] else 1.0
        options = replace(problem.options, decay=2 * noise / problem.train.sum())
        problems[place] = replace(problem, recipe=replace(problem.recipe, options=options))
    return problems
