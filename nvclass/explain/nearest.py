"""The training rows that are most like a row."""

import numpy as np

from nvclass.data import Array, Arrays

NEAREST = 3
CELLS_AT_ONCE = 2**20


def nearest(examples: Array, inputs: Array) -> Arrays:
    """Extras: places in `examples`, and the root mean square difference in training deviations."""
    present = np.maximum((~np.isnan(examples)).sum(axis=0), 1)
    centre = np.nansum(examples, axis=0) / present
    spread = np.sqrt(np.nansum((examples - centre) ** 2, axis=0) / present)
    spread[spread == 0] = np.inf
    examples, inputs = (np.nan_to_num((x - centre) / spread).clip(-1e100, 1e100) for x in (examples, inputs))
    count, lengths = min(NEAREST, len(examples)), np.einsum("ij,ij->i", examples, examples)
    step = max(1, CELLS_AT_ONCE // len(examples))
    places = np.concatenate(
        [
            np.argpartition(lengths - 2 * inputs[start : start + step] @ examples.T, count - 1, axis=1)[
                :, :count
            ]
            for start in range(0, len(inputs), step)
        ]
    )
    distances = np.column_stack(
        [np.sqrt(((examples[column] - inputs) ** 2).mean(axis=1)) for column in places.T]
    )
    order = np.lexsort((places, distances.round(10)))
    return {
        "nearest": np.take_along_axis(places, order, axis=1),
        "nearest_distances": np.take_along_axis(distances, order, axis=1),
    }
