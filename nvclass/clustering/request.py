"""What the settings ask of a table, checked before any work."""

import numpy as np

from nvclass.clustering.inputs import component_count, informative, numeric_columns
from nvclass.clustering.models import Counts
from nvclass.clustering.options import EM, MODELS, ONE_COLUMN_MODELS, ClusterOptions
from nvclass.data import Dataset
from nvclass.errors import InputError, SettingError
from nvclass.wording import listed

MOST_CLUSTERS = {"mixture": 9, "binomial": 9, "twostep": 15}
MOST_LEVELS = 1000
MOST_MIXTURE_COLUMNS = 500  # Memory grows as their square, and time as their cube.


def models_for(covariance: str | tuple[str, ...], columns: int) -> tuple[str, ...]:
    """One column has a volume, but no shape or orientation."""
    if covariance == "auto":
        return MODELS if columns > 1 else ONE_COLUMN_MODELS
    asked = (covariance,) if isinstance(covariance, str) else covariance
    if columns > 1 and set(asked) & set(ONE_COLUMN_MODELS):
        cause = f"The covariance models E and V are for one column, and there are {columns}."
        raise SettingError("Covariance", cause, "Use EEE or VVV.")
    return tuple(dict.fromkeys(model if columns > 1 else model[0] for model in asked))


def input_width(data: Dataset, options: ClusterOptions) -> int:
    """The number of numeric inputs: columns, or their components."""
    columns = len(numeric_columns(data.x, data.features))
    return component_count(options.components, len(data.x), columns) or columns


def check_request(data: Dataset, options: ClusterOptions) -> range:
    """The numbers of clusters to try."""
    usable = informative(data.x)
    most = len(data.x)
    if options.method == "binomial":
        trials = int(count_columns(data, options).apply(data)[:, 1].max())
        most = most if options.clusters != "auto" else min(most, max((trials + 1) // 2, 1))
    elif not usable.any():
        cause = "There is nothing to cluster: no column holds two different values."
        raise InputError(cause, "Check Features and Ignore.", data.source.name)
    worded = {
        f.name: len(f.levels) for f, used in zip(data.features, usable, strict=True) if used and f.levels
    }
    if options.method == "mixture":
        if worded:
            names = listed([*worded], 30)
            cause = f"A Gaussian mixture needs numbers, but there are categories in {names}."
            remedy = f"Use Method=twostep, or set Ignore=[{names}], or name a class column with LabelColumn."
            raise SettingError("Method", cause, remedy)
        models_for(options.covariance, width := input_width(data, options))
        if width > MOST_MIXTURE_COLUMNS:
            cause = (
                f"A Gaussian mixture takes at most {MOST_MIXTURE_COLUMNS} columns, and there are {width:,}."
            )
            raise SettingError("Components", cause, "Remove Components, or choose fewer Features.")
    if sum(worded.values()) > MOST_LEVELS:
        name = max(worded, key=lambda name: worded[name])
        cause = (
            f"The columns have over {MOST_LEVELS:,} categories in all, {worded[name]:,} of them in {name}."
        )
        raise InputError(cause, f"Set Ignore=[{name}], or combine its categories.", data.source.name)
    return _cluster_counts(data, options, most)


def _cluster_counts(data: Dataset, options: ClusterOptions, most: int) -> range:
    asked = options.clusters if isinstance(options.clusters, range) else None
    if (implied := _implied_by_start(data, options)) is not None:
        if asked and implied not in asked:
            cause = f"Start implies {implied} clusters, which Clusters does not allow."
            raise SettingError("Clusters", cause, "Remove Clusters, or change Start.")
        return range(implied, implied + 1)
    if asked and asked[0] > most:
        raise SettingError(
            "Clusters", f"{most} rows cannot form {asked[0]} clusters.", f"Ask for at most {most}."
        )
    asked = asked or range(1, MOST_CLUSTERS[options.method] + 1)
    return range(asked[0], min(asked[-1], most) + 1)


def _implied_by_start(data: Dataset, options: ClusterOptions) -> int | None:
    if options.start == "auto" or options.method not in EM:
        return None
    if options.start == "labels":
        if data.labels is None:
            raise SettingError("Start", "Start=labels needs a class column.", "Name it with LabelColumn.")
        return int(np.unique(data.labels.codes[data.labels.codes >= 0]).size)
    if options.method != "binomial":
        raise SettingError("Start", "A list of rates starts only Method=binomial.", "Use auto or labels.")
    if len(set(options.start)) < len(options.start):
        raise SettingError(
            "Start", "Two clusters with the same starting rate would stay identical.", "Give different rates."
        )
    return len(options.start)


def count_columns(data: Dataset, options: ClusterOptions) -> Counts:
    names = data.feature_names
    if options.trials is None:
        remedy = "Add Trials=10, say, or give it the name of a column."
        raise SettingError(
            "Method", "Method=binomial needs the number of attempts behind each count.", remedy
        )
    trials_column = -1
    if isinstance(options.trials, str):
        spelled = names if options.trials in names else [name.lower() for name in names]
        wanted = options.trials if options.trials in names else options.trials.lower()
        if wanted not in spelled:
            raise SettingError(
                "Trials", f"There is no column {options.trials}.", f"Choose from {listed(names, 30)}."
            )
        trials_column = spelled.index(wanted)
    others = [column for column in range(len(names)) if column != trials_column]
    if len(others) != 1 or any(feature.levels for feature in data.features):
        cause = f"Method=binomial needs one numeric column of successes, but the table has {listed(names)}."
        raise SettingError("Method", cause, "Name it with Features, beside any column that Trials names.")
    return Counts(others[0], trials_column, 0 if isinstance(options.trials, str) else options.trials)
