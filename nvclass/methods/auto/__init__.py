"""Method=auto: unlike members, each tuned and then weighted on inner folds of the training rows."""

from functools import partial

from nvclass.methods.auto.fitting import fit_ensemble
from nvclass.methods.auto.members import MEMBERS
from nvclass.methods.auto.model import predict, score
from nvclass.methods.contract import Method, Shape, one_at_a_time
from nvclass.methods.recipe import Recipe


def seconds(recipe: Recipe, shape: Shape) -> float:
    return 0.01 + 2e-4 * shape.rows * (1 + min(shape.inputs, 500) / 100 + shape.classes / 30)


METHOD = Method(
    "an automatically weighted ensemble",
    one_at_a_time(partial(fit_ensemble, members=MEMBERS, explore=True)),
    seconds,
    score,
    predict,
    scaled=False,
    keeps_gaps=True,
)
