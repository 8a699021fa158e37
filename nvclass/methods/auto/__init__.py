"""Method=auto: unlike members, each tuned and then weighted on inner folds of the training rows."""

from functools import partial

from nvclass.methods.auto import kernels
from nvclass.methods.auto.fitting import fit_ensemble
from nvclass.methods.auto.members import MEMBERS
from nvclass.methods.auto.model import predict, score
from nvclass.methods.contract import Method, Shape, one_at_a_time
from nvclass.methods.recipe import Recipe


def seconds(recipe: Recipe, shape: Shape) -> float:
    per_row = 1.5e-4 * (1 + min(shape.inputs, 500) / 80 + shape.classes / 20 + (not shape.classes))
    linear = 5e-10 * shape.inputs * min(shape.rows, shape.inputs)
    return 0.005 + 2 * kernels.seconds(shape) + shape.rows * (per_row + linear)


METHOD = Method(
    "an automatically weighted ensemble",
    one_at_a_time(partial(fit_ensemble, members=MEMBERS, explore=True)),
    seconds,
    score,
    predict,
    scaled=False,
    keeps_gaps=True,
)
