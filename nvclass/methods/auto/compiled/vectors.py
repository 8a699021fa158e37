"""Steps on vectors. Their NumPy spellings would take seconds longer to compile, or need SciPy's BLAS."""

from nvclass.data import Array
from nvclass.jit import kernel


@kernel(fastmath=True, _nrt=False)
def dot(first: Array, second: Array) -> float:
    total = first.dtype.type(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel(fastmath=True, _nrt=False)
def add(target: Array, multiple: float, values: Array) -> None:
    for i in range(len(target)):
        target[i] += multiple * values[i]
