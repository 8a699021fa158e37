"""From a table's columns to a method's inputs: encode, impute, transform, scale, select."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache

import numpy as np

from nvclass.data import Array, Arrays, Feature, prefixed
from nvclass.prepare.options import PrepareOptions
from nvclass.prepare.scaling import fit_scaling, varying
from nvclass.prepare.selection import select
from nvclass.prepare.spectra import STEPS, apply_spectral
from nvclass.prepare.transforms import Transform, fit_transform

LARGEST = np.finfo(float).max
FARTHEST = 1e15  # In spreads from the centre. Beyond it a value says nothing more, and its square overflows.


@dataclass(frozen=True)
class Preparation:
    """`source`, `level` and `fill` describe every encoded column; the later arrays only the chosen ones."""

    source: Array
    level: Array  # The category that a 0/1 column marks; -1 for a number.
    fill: Array
    chosen: Array
    centre: Array
    spread: Array
    bound: Array  # 0 for a column that was constant in training, so that it can have no effect.
    path: Array  # The selection's statistics, a row for each chosen column.
    transform: Transform | None = None
    spectral: str = "none"
    keeps_gaps: bool = False

    def apply(self, x: Array) -> Array:
        """The inputs for these rows: finite, but for the gaps that are to be kept."""
        with np.errstate(over="ignore"):
            if self._only_scales and x.size:  # The usual case, in a third of the passes.
                scaled = np.subtract(x, self.centre, order="F")
                scaled /= self.spread
                if scaled.min() > -FARTHEST and scaled.max() < FARTHEST:
                    return scaled
            encoded = encode(x, self.source, self.level)
            gaps = np.isnan(encoded)
            np.copyto(encoded, self.fill, where=gaps)
            _apply_spectral(self.spectral, encoded, self.level)
            if self.transform:
                self.transform.apply(encoded)
            if self.keeps_gaps:
                encoded[gaps] = np.nan
            if len(self.path):
                encoded = encoded[:, self.chosen]
            encoded -= self.centre
            encoded /= self.spread
        return np.maximum(np.minimum(encoded, self.bound, out=encoded), -self.bound, out=encoded)

    @cached_property
    def _only_scales(self) -> bool:
        plain = not (self.transform or len(self.path)) and self.spectral == "none"
        return plain and bool(self.level.max() < 0 and self.bound.all())

    def roles(self, features: int) -> tuple[Array, Array, Array]:
        """Masks of the table's columns: those in use, those of numbers, and those that need a logarithm."""
        used, numeric, logged = np.zeros((3, features), bool)
        used[self.source[self.chosen[self.bound > 0]]] = numeric[self.source[self.level < 0]] = True
        if self.spectral != "none":
            used |= numeric
        elif self.transform:
            logged[self.source[self.transform.columns[self.transform.positive]]] = True
        return used, numeric, logged

    def names(self, features: Sequence[Feature]) -> tuple[str, ...]:
        names = self.encoded_names(features)
        return tuple(names[column] for column in self.chosen.tolist())

    def encoded_names(self, features: Sequence[Feature]) -> list[str]:
        return column_names(features, self.source, self.level)

    def arrays(self) -> Arrays:
        own = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "transform"}
        own["reach"] = own.pop("bound")  # Its name in model files.
        own["spectral"] = STEPS.index(self.spectral)
        transformed = vars(self.transform) if self.transform else {}
        return own | prefixed("transform_", transformed)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Preparation":
        arrays, transform = arrays | {"bound": arrays["reach"]}, None
        if "transform_power" in arrays:
            transform = Transform(*(arrays[f"transform_{field.name}"] for field in fields(Transform)))
        return cls(
            **{field.name: arrays[field.name] for field in fields(cls)[:-3]},
            transform=transform,
            spectral=STEPS[int(arrays.get("spectral", 0))],
            keeps_gaps=bool(arrays.get("keeps_gaps", False)),
        )


def encoded_columns(features: Sequence[Feature], drop_first: bool = False) -> tuple[Array, Array]:
    """Each encoded column's source and level. Two categories need only one 0/1 column."""
    return _columns(tuple([len(f.levels) if f.levels else 0 for f in features]), drop_first)


@lru_cache(maxsize=8)
def _columns(level_counts: tuple[int, ...], drop_first: bool) -> tuple[Array, Array]:
    pairs = [
        (source, level)
        for source, count in enumerate(level_counts)
        for level in (range(count == 2 or (drop_first and count > 1), count) if count else [-1])
    ]
    source, level = np.array(pairs, int).reshape(-1, 2).T.copy()
    return source, level


def column_names(features: Sequence[Feature], source: Array, level: Array) -> list[str]:
    columns = zip((features[place] for place in source.tolist()), level.tolist(), strict=True)
    return [f"{f.name}={f.levels[code]}" if f.levels else f.name for f, code in columns]


def encode(x: Array, source: Array, level: Array) -> Array:
    encoded = x[:, source]
    if (marks := np.flatnonzero(level >= 0)).size:
        codes = encoded[:, marks]
        encoded[:, marks] = np.where(np.isnan(codes), np.nan, codes == level[marks])
    return encoded


def fit_preparation(
    x: Array,
    features: Sequence[Feature],
    options: PrepareOptions = PrepareOptions(),  # noqa: B008
    y: Array | None = None,
    drop_first: bool = False,
    complete: bool = False,
    keeps_gaps: bool = False,
    columns: tuple[Array, Array] | None = None,
) -> Preparation:
    """`x` holds training rows only. `drop_first` leaves out the 0/1 column that the others imply.

    `complete` promises that no value will ever be missing, which spares finding the medians. `columns` are
    the `encoded_columns`, if they are known.
    """
    source, level = columns or encoded_columns(features, drop_first)
    numeric = level < 0
    untouched = complete and options.transform == options.spectral == "none" and numeric.all()
    encoded = np.asfortranarray(x) if untouched else encode(x, source, level)
    fill = np.zeros(len(source)) if complete else _impute(encoded, numeric)
    _apply_spectral(options.spectral, encoded, level)
    transform = None
    if options.transform != "none":
        transform = fit_transform(options.transform, encoded, numeric)
        transform.apply(encoded)
    chosen, path = np.arange(len(source)), np.empty((0, 0))
    if options.select != "none" and y is not None:
        chosen, path = select(encoded, y, options)
        encoded, numeric = encoded[:, chosen], numeric[chosen]
    low, high = encoded.min(axis=0), encoded.max(axis=0)
    centre, spread = fit_scaling(options.scaling, encoded, low, high)
    # Scaling a rare category's 0/1 column would make its few rows outliers.
    varies = varying(low, high)
    scaled = numeric & varies & (spread > 0)
    centre, spread = np.where(scaled, centre, np.where(varies, 0, low)), np.where(scaled, spread, 1)
    bound = varies * (FARTHEST if options.scaling else LARGEST)
    return Preparation(
        source, level, fill, chosen, centre, spread, bound, path, transform, options.spectral, keeps_gaps
    )


def _apply_spectral(kind: str, encoded: Array, level: Array) -> None:
    if kind != "none":
        encoded[:, level < 0] = apply_spectral(kind, encoded[:, level < 0])


def _impute(encoded: Array, numeric: Array) -> Array:
    """Fill in place with each column's median (for a category, its share), and return the values used."""
    missing = np.isnan(encoded)
    present = np.maximum(len(encoded) - missing.sum(axis=0), 1)
    ordered, columns = np.sort(encoded, axis=0), np.arange(len(present))  # NaN sorts last.
    fill = ordered[(present - 1) // 2, columns] / 2 + ordered[present // 2, columns] / 2
    if not numeric.all():
        fill[~numeric] = np.nansum(encoded[:, ~numeric], axis=0) / present[~numeric]
    fill[np.isnan(fill)] = 0
    np.copyto(encoded, fill, where=missing)
    return fill
