"""Every method as a scikit-learn classifier or regressor, on the same engine as the command."""

import difflib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from nvclass.data import Array, Coded, Dataset, Feature, Grouping
from nvclass.engine.checks import mismatches
from nvclass.engine.evaluation import evaluate
from nvclass.engine.options import (
    CheckOptions,
    DecisionOptions,
    FoldOptions,
    IntervalOptions,
    TrainingOptions,
)
from nvclass.engine.regression import regress
from nvclass.engine.study import Study
from nvclass.engine.training import fit
from nvclass.errors import InputError, raise_all
from nvclass.estimators.common import NUMBERS, ImputingEstimator, as_seed, has_text
from nvclass.execution.executor import Executor
from nvclass.io.cells import encode, in_order
from nvclass.io.copies import find_copies
from nvclass.io.frames import from_arrays
from nvclass.io.model import SavedModel, model_bytes
from nvclass.io.output import write_atomic
from nvclass.jobs import saved_classifier, saved_regression
from nvclass.keys import keys_of
from nvclass.methods import load_method, methods_for
from nvclass.methods.recipe import Recipe
from nvclass.settings.parse import parse_mapping
from nvclass.settings.resolve import load_settings


class _Supervised(ImputingEstimator):
    """The parameters are open-ended, since each method brings its own.

    They are not attributes, because scikit-learn would take one named `transform` for the method.
    """

    _job: str
    _groups: tuple[type, ...]

    def __init__(self, method: str, random_state: Any, parameters: dict[str, Any]) -> None:
        self.method, self.random_state, self._parameters = method, random_state, parameters

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | getattr(self, "_parameters", {})

    def set_params(self, **params: Any) -> Self:
        own = {name: params.pop(name) for name in list(params) if name in self._get_param_names()}
        if params and not hasattr(self, "_parameters"):
            return super().set_params(**params)  # Which names the parameters that there are.
        if params:
            self._parameters = self._parameters | params
        return super().set_params(**own)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file that `nvclass predict` and `nvclass.load_model` read."""
        check_is_fitted(self)
        write_atomic(Path(path), [model_bytes(self._saved())])

    def _saved(self) -> SavedModel:
        raise NotImplementedError

    def _settings(self) -> dict[str, Any]:
        """By parameter name."""
        return {name: value for name, value in self.get_params().items() if name != "random_state"}

    @classmethod
    def _keys(cls) -> dict[str, str]:
        """The key behind each parameter."""
        methods = (load_method(name).options for name in methods_for(classes=cls._job == "1_2"))
        return {
            field: key.name for group in (Recipe, *cls._groups, *methods) for field, key in keys_of(group)
        }

    def _check_names(self, names: Any) -> None:
        keys = self._keys()
        for name in set(names) - set(keys):
            near = [field for field, key in keys.items() if key.lower() == name.lower()]
            near = near or difflib.get_close_matches(name, keys, 1)
            remedy = f"Did you mean {near[0]}?" if near else f"It takes {', '.join(keys)}."
            raise InputError(f"{type(self).__name__} has no parameter {name!r}.", remedy)

    @contextmanager
    def _in_own_words(self) -> Iterator[None]:
        """Messages name parameters, where the engine names keys."""
        try:
            yield
        except InputError as error:
            fields = {key: field for field, key in self._keys().items()} | getattr(self, "_renamed", {})
            text = re.sub(r"(?m)^settings: ", "", str(error))
            raise InputError(re.sub(r"\w+", lambda word: fields.get(word[0], word[0]), text)) from None

    def _train(self, data: Dataset, groups: Any, values: dict[str, Any]) -> None:
        self._check_names(values)
        keys = self._keys()
        given = {"TYPE": self._job, "PatternFile": "-"} | {
            keys[name]: value for name, value in values.items()
        }
        data = replace(data, groupings=_groupings(data, groups))
        with self._in_own_words():
            settings = load_settings(None, parse_mapping(given))
            training, decisions = settings.options(TrainingOptions), settings.options(DecisionOptions)
            study = Study.of(data, settings.recipes, training, decisions, as_seed(self.random_state))
            raise_all(list(mismatches(study, data))[:1])
            trained = fit(study, Executor())
        self.model_, self.layout_ = trained.model, data.layout
        self._keep(study, trained, data, settings)

    def _keep(self, study: Study, trained: Any, data: Dataset, settings: Any) -> None:
        """Whatever `save` will need."""
        raise NotImplementedError

    def _table(self, X: Any, y: Any, fewest: int = 1) -> tuple[Dataset, Array]:
        name = getattr(y, "name", None)
        if has_text(X):
            validate_data(self, X, y, skip_check_array=True)
            data, y = (
                from_arrays(X),
                check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"),
            )
            check_consistent_length(X, y)
        else:
            x, y = validate_data(self, X, y, ensure_min_samples=fewest, **NUMBERS)
            data, columns = from_arrays(x), list(getattr(X, "columns", range(x.shape[1])))
            if columns != list(range(x.shape[1])):
                data = replace(data, features=tuple(Feature(str(column)) for column in columns), named=True)
        return replace(data, label_name=name if isinstance(name, str) else None), y

    def _answer(self, X: Any) -> Any:
        check_is_fitted(self)
        if has_text(X) or any(feature.levels for feature in self.layout_.features):
            validate_data(self, X, reset=False, skip_check_array=True)
            return self.model_.answer(from_arrays(X, self.layout_).x)
        numbered = hasattr(X, "columns") and not hasattr(self, "feature_names_in_") and self.layout_.named
        x = validate_data(self, X, reset=False, **NUMBERS)
        return self.model_.answer(from_arrays(X, self.layout_).x if numbered else x)


def _groupings(data: Dataset, groups: Any) -> tuple[Grouping, ...]:
    """As in the command, copies of a row stay together unless chance explains them."""
    check_consistent_length(data.x, groups)
    values = find_copies(data) if groups is None else column_or_1d(groups)
    if values is None:
        return ()
    gaps = [
        one is None or str(one) in ("nan", "<NA>") for one in values.tolist()
    ]  # Each is a group of its own.
    names = [
        f"row {row}" if gap else str(one)
        for row, (one, gap) in enumerate(zip(values.tolist(), gaps, strict=True))
    ]
    return (Grouping(None, encode(names, ())),)


class Classifier(ClassifierMixin, _Supervised):
    """Any of nvclass's classifiers, with imputation, encoding and scaling built in.

    `method` is the key Method, and `random_state` is Seed. Further keyword arguments are the keys of the
    method, the preparation and the decisions, such as `loops=5`, `cost=10`, `transform="log"`,
    `priors="equal"` or `calibrate=True`; docs/python.md lists them. A string may hold alternatives:
    `method="lda|qda"`. X may be a data frame with text columns and gaps.

    `predict` always gives a class, also for a row that `nvclass predict` would call indeterminate.
    """

    _job, _groups = "1_2", (TrainingOptions, DecisionOptions)

    def __init__(self, method: str = "network", *, random_state: Any = 0, **parameters: Any) -> None:
        super().__init__(method, random_state, parameters)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Inner folds keep the rows of a group together."""
        data, y = self._table(X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        texts = [str(int(one) if isinstance(one, float) else one) for one in self.classes_.tolist()]
        names = tuple(in_order(set(texts)))  # The command sorts "9" before "10".
        self._places = np.array([names.index(text) for text in texts])
        values = self._settings()
        if values.get("positive") in self.classes_.tolist():
            values["positive"] = texts[self.classes_.tolist().index(values["positive"])]
        if np.shape(values.get("priors", ())) == self.classes_.shape:
            values["priors"] = np.asarray(values["priors"])[np.argsort(self._places)]
        self._train(replace(data, labels=Coded(names, self._places[codes])), groups, values)
        return self

    def predict(self, X: Any) -> Array:
        calls = self._answer(X).call
        return self.classes_[np.argsort(self._places)[calls]]

    def predict_proba(self, X: Any) -> Array:
        return self._answer(X).probability[:, self._places]

    def _keep(self, study: Study, trained: Any, data: Dataset, settings: Any) -> None:
        self._file = saved_classifier.as_model(study, trained, data)

    def _saved(self) -> SavedModel:
        return self._file


class Regressor(RegressorMixin, _Supervised):
    """Any of nvclass's methods for a number. The parameters are as for Classifier: `degree=2`, `trees=500`.

    `save` cross-validates, since a model file gives prediction intervals. So a fitted Regressor holds its
    training rows, although the file does not.
    """

    _job, _groups = "regress", (TrainingOptions, IntervalOptions)

    def __init__(self, method: str = "polynomial", *, random_state: Any = 0, **parameters: Any) -> None:
        super().__init__(method, random_state, parameters)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Folds keep the rows of a group together."""
        data, y = self._table(X, y, fewest=3)
        self._train(
            replace(data, response=check_array(y, ensure_2d=False, dtype=float, input_name="y")),
            groups,
            self._settings(),
        )
        return self

    def predict(self, X: Any) -> Array:
        return self._answer(X).value

    def _keep(self, study: Study, trained: Any, data: Dataset, settings: Any) -> None:
        self._training = study, data, settings.options(IntervalOptions).coverage

    def _saved(self) -> SavedModel:
        study, data, coverage = self._training
        options = study.fold_options(FoldOptions())
        evaluation = evaluate(study, options, study.folds(options), CheckOptions(), Executor())
        return saved_regression.as_model(regress(data, evaluation, Executor(), coverage))
