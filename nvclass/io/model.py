"""The model file: a NumPy .npz archive of numbers with a JSON header. Loading one runs no code."""

import io
import json
import math
import zipfile
import zlib
from dataclasses import asdict, dataclass, field
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy

from nvclass.data import Array, Arrays, Feature, Layout, Origin, Range, Source
from nvclass.errors import InputError, RunError, require
from nvclass.io import limits
from nvclass.io.options import BELOW_LIMIT
from nvclass.io.text import FilePath, InputFile
from nvclass.version import __version__

FORMAT = 2
HEADER = "nvclass.json"
KINDS = ("classifier", "cluster", "regression")
NUMBER_KINDS = "biuf"
_RETRAIN = "Copy it again, or train again with ResNetFName=."
# What zipfile, json and NumPy's header parser raise for bytes that they cannot make sense of.
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, KeyError, TypeError, OverflowError,
    RuntimeError, SyntaxError, TokenError,
)  # fmt: skip


@dataclass(frozen=True)
class SavedModel:
    kind: str
    layout: Layout
    header: dict[str, Any]
    arrays: Arrays
    source: Source = field(default_factory=Source)
    format: int = FORMAT


def model_bytes(model: SavedModel) -> bytes:
    """The same model always gives the same bytes."""
    arrays = {name: np.asarray(model.arrays[name], order="C") for name in sorted(model.arrays)}
    if len(arrays) > limits.MODEL_ARRAYS or sum(a.nbytes for a in arrays.values()) > limits.MODEL_BYTES:
        raise RunError("The model is larger than a model file may be. Train a smaller one.")
    description = {
        "format": FORMAT,
        "version": __version__,
        "kind": model.kind,
        "layout": asdict(model.layout),
        "header": model.header,
        "arrays": {name: list(array.shape) for name, array in arrays.items()},
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_entry(HEADER), json.dumps(description, default=lambda value: value.tolist()))
        for name, array in arrays.items():
            if array.dtype.kind not in NUMBER_KINDS:
                raise TypeError(f"A model holds only numbers, but {name} is {array.dtype}.")
            with archive.open(_entry(f"{name}.npy"), "w") as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)
    return buffer.getvalue()


def _entry(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)  # Dated 1980, not now.
    entry.create_system = 3
    return entry


def load_model(path: FilePath) -> SavedModel:
    file = InputFile(path)
    head = file.head(64)
    with file.open() as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                if HEADER in archive.namelist():
                    return _read(archive, file)
        except InputError:
            raise
        except _DAMAGE:
            if head.startswith(b"PK") or HEADER.encode() in head:
                raise damaged(file.name) from None
    cause = "This is not an nvclass model file." if head else "The model file is empty."
    raise InputError(cause, "Name a file that a run saved with ResNetFName=.", file.name)


def damaged(name: str) -> InputError:
    return InputError("The model file is damaged or cut short.", _RETRAIN, name)


def _read(archive: zipfile.ZipFile, file: InputFile) -> SavedModel:
    entries = archive.infolist()
    limits.check(len(entries) - 1, limits.MODEL_ARRAYS, "arrays in the model", file.name)
    limits.check(sum(e.file_size for e in entries), limits.MODEL_BYTES, "bytes in the model", file.name)
    limits.check(archive.getinfo(HEADER).file_size, limits.MODEL_HEADER_BYTES, "header bytes", file.name)
    require(all(e.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries))
    with archive.open(HEADER) as member:
        description = json.loads(member.read(limits.MODEL_HEADER_BYTES))
    if _typed(description["format"], int) > FORMAT:
        cause = (
            f"The model has format {description['format']}, from a newer nvclass; this one reads {FORMAT}."
        )
        raise InputError(cause, "Upgrade nvclass, or train the model again.", file.name)
    kind, layout = description["kind"], _layout(description["layout"])
    require(description["format"] >= 1 and kind in KINDS)
    shapes = _typed(description["arrays"], dict)
    arrays = {name: _array(archive, f"{name}.npy", shape) for name, shape in shapes.items()}
    decisions = (("Format", f"{kind} model, saved by nvclass {_text(description['version'])}"),)
    source = Source(file.name, file.sha256, decisions)
    return SavedModel(
        kind, layout, _typed(description["header"], dict), arrays, source, description["format"]
    )


def _array(archive: zipfile.ZipFile, name: str, expected: list[int]) -> Array:
    with archive.open(name) as member:
        require(npy.read_magic(member) == (1, 0))
        shape, _, dtype = npy.read_array_header_1_0(member)
        # The declared shape must match the bytes that are there, or it could ask for any amount of memory.
        size = archive.getinfo(name).file_size - member.tell()
        require(list(shape) == expected and dtype.kind in NUMBER_KINDS)
        require(math.prod(shape) * dtype.itemsize == size)
        require(math.prod(filter(None, shape)) <= limits.MODEL_BYTES)
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)


def _layout(saved: dict[str, Any]) -> Layout:
    features = tuple(
        Feature(_text(feature["name"]), None if feature["levels"] is None else _texts(feature["levels"]))
        for feature in saved["features"]
    )
    classes = _texts(saved["classes"])
    require(features and len(set(classes)) == len(classes))
    require(len({feature.name for feature in features}) == len(features))
    named, numeric_label = _typed(saved["named"], bool), _typed(saved["numeric_label"], bool)
    origin = _origin(saved["origin"])
    return Layout(features, classes, _optional_text(saved["label_name"]), named, numeric_label, origin)


def _origin(saved: dict[str, Any]) -> Origin:
    kept = asdict(Origin()) | saved  # Format 1 ends at `decimal`.
    require(kept["decimal"] in (None, ".", ",") and kept["below_limit"] in BELOW_LIMIT)
    return Origin(
        _texts(saved["columns"]),
        _optional_text(kept["id_name"]),
        _texts(saved["missing_codes"]),
        kept["decimal"],
        kept["below_limit"],
        _typed(kept["sentinels"], bool),
        tuple(Range(_text(name), *map(float, values)) for name, *values in kept["ranges"]),
        tuple((_text(name), _optional_text(unit)) for name, unit in kept["groups"]),
        tuple((_text(old), _text(new)) for old, new in kept["relabel"]),
    )


def _typed(value: Any, kind: type) -> Any:
    require(type(value) is kind)
    return value


def _text(value: Any) -> str:
    return _typed(value, str).encode().decode()  # JSON can spell half a character, which cannot be printed.


def _optional_text(value: Any) -> str | None:
    return None if value is None else _text(value)


def _texts(values: Any) -> tuple[str, ...]:
    return tuple(map(_text, _typed(values, list)))
