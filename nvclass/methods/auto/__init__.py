"""Method=auto: unlike members, each tuned and then weighted on inner folds of the training rows."""

from functools import partial

from nvclass.methods.auto.cost import ensemble_seconds
from nvclass.methods.auto.fitting import fit_ensemble
from nvclass.methods.auto.members import MEMBERS
from nvclass.methods.auto.model import predict, score
from nvclass.methods.contract import Method, one_at_a_time

METHOD = Method(
    "an automatically weighted ensemble",
    one_at_a_time(partial(fit_ensemble, members=MEMBERS, explore=True)),
    ensemble_seconds,
    score,
    predict,
    scaled=False,
    keeps_gaps=True,
)
