"""Settings for TYPE=cluster."""

from dataclasses import dataclass

from nvclass.keys import FLAG, SPAN, Kind, choice, either, integer, key, list_of, number
from nvclass.prepare.options import SCALING, TRANSFORM

# The letters say whether volume, shape and orientation are Equal, Variable or the Identity.
MODELS = (
    "EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV",
)  # fmt: skip
ONE_COLUMN_MODELS = ("E", "V")

_MODEL = choice(*MODELS, *ONE_COLUMN_MODELS)
COVARIANCE = either(choice("auto"), _MODEL, list_of(_MODEL, "a list of these, such as [EEE, VVV]"))
CLUSTERS = either(choice("auto"), SPAN)
RATES = list_of(number(0, 1, strict=True), "a list of rates between 0 and 1, such as [0.6, 0.5]")


def _parse_name(text: str) -> str:
    if not any(map(str.isalpha, text)):
        raise ValueError
    return text


WIDE = 50  # A table with more numeric columns is clustered on its leading components.
MOST_COMPONENTS = 10
TRIALS = either(integer(1), Kind("the name of a column", _parse_name))
MIXTURE = ("mixture",)
EM = ("mixture", "binomial")


# fmt: off
@dataclass(frozen=True)
class ClusterOptions:
    method: str = key(
        "Method", choice("mixture", "twostep", "binomial"), "mixture",
        "mixture: Gaussian clusters of numeric columns. twostep: numeric and categorical columns, and "
        "tables of any length. binomial: counts of successes.")
    clusters: range | str = key(
        "Clusters", CLUSTERS, "auto",
        "The number of clusters, or a range to choose from. auto: 1..9, or 1..15 for twostep, or as many "
        "as Start implies.")
    criterion: str = key("Criterion", choice("bic", "aic"), "bic", "What chooses among the models.")
    scaling: bool | str = key(
        "Scaling", SCALING, True,
        "Yes: columns get mean 0 and deviation 1, so that their units cannot matter. No: fit in the file's "
        "units, as mclust does. range and robust also scale. Results are always in the file's units.",
        method=MIXTURE)
    transform: str = key(
        "Transform", TRANSFORM, "none",
        "log or power, as for a classifier.",
        method=("mixture", "twostep"))
    components: int | str = key(
        "Components", either(choice("auto", "none"), integer(1, WIDE)), "auto",
        "Cluster on this many leading principal components of the numeric columns. auto: up to "
        f"{MOST_COMPONENTS} if there are more than {WIDE} columns, and otherwise none.",
        method=("mixture", "twostep"))
    covariance: str | tuple[str, ...] = key(
        "Covariance", COVARIANCE, "auto",
        "The covariance models to try, by mclust's names: volume, shape and orientation are each Equal, "
        "Variable or the Identity. One column has only E and V. auto: all.", method=MIXTURE)
    regularize: bool = key(
        "Regularize", FLAG, False,
        "Put a weak conjugate prior on the covariances, so that no cluster can collapse.", method=MIXTURE)
    start: str | tuple[float, ...] = key(
        "Start", either(choice("auto", "labels"), RATES), "auto",
        "Where EM starts. auto: from several partitions of the rows. labels: from the table's classes. "
        "A list: from these success rates (binomial only).", method=EM)
    mixing_weights: str = key(
        "MixingWeights", choice("learn", "equal"), "learn",
        "Estimate the clusters' shares, or hold them equal.", method=EM)
    max_cycles: int = key("MaxLearnCycles", integer(1), 1000, "Most EM iterations of one fit.", method=EM)
    tolerance: float | None = key(
        "LearnTolerance", number(0), None,
        "EM stops once an iteration adds less than this to the log-likelihood of an average row. By default "
        "1e-8 for mixture and 1e-14 for binomial.", method=EM)
    trials: int | str | None = key(
        "Trials", TRIALS, None, "The attempts behind each count, or the column that holds them.",
        method=("binomial",))
    outliers: bool = key(
        "Outliers", FLAG, False, "Leave rows that are far from every cluster unassigned, as cluster 0.",
        method=("twostep",))

    @property
    def starts_from_labels(self) -> bool:
        return self.start == "labels" and self.method in EM
# fmt: on
