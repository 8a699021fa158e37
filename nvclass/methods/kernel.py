"""Method=kernel: Gaussian kernel ridge regression, which is Method=auto's member of that kind on its own."""

from functools import partial

from nvclass.methods.auto.cost import kernel_seconds
from nvclass.methods.auto.fitting import fit_ensemble
from nvclass.methods.auto.members import GAUSSIAN
from nvclass.methods.auto.model import predict, score
from nvclass.methods.contract import Method, one_at_a_time

METHOD = Method(
    "Gaussian kernel ridge regression",
    one_at_a_time(partial(fit_ensemble, members=(GAUSSIAN,), explore=False)),
    kernel_seconds,
    score,
    predict,
    scaled=False,
    keeps_gaps=True,
)
