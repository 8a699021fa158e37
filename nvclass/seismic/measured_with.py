"""How features were measured, as the one cell of text that a table and a model keep."""

from dataclasses import replace

from nvclass.errors import require
from nvclass.keys import keys_of, show
from nvclass.seismic.options import FeatureOptions

VERSION = "v1"  # Raise it whenever a formula changes.
_SHAPING = ("bands", "p_window", "s_window", "noise_window", "split")
_SELECTING = ("min_snr", "max_distance")  # These choose the records, but change no value.
_KEYS = dict(keys_of(FeatureOptions))


def written(options: FeatureOptions) -> str:
    """Without commas, so that `cut` and `awk` can split the table."""
    values = vars(options) | {"bands": "/".join(options.bands), "split": options.split_hz}
    return " ".join(
        [VERSION, *(f"{_KEYS[name].name}={show(values[name])}" for name in _SHAPING + _SELECTING)]
    )


def parsed(text: str) -> FeatureOptions:
    """Raises ValueError unless this version wrote the text."""
    version, *pairs = text.split()
    given = dict(pair.replace("/", ",").split("=") for pair in pairs)
    require(version == VERSION and set(given) == {_KEYS[name].name for name in _SHAPING + _SELECTING})
    values = {name: key.kind.parse(given[key.name]) for name, key in _KEYS.items() if key.name in given}
    options = replace(FeatureOptions(), **values)
    require(options.span[0] < options.split_hz < options.span[1])
    return options


def shaping(text: str) -> list[str]:
    """The parts of the text that the values depend on."""
    return [
        part for part in text.split() if part.partition("=")[0] not in [_KEYS[n].name for n in _SELECTING]
    ]
