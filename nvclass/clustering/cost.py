"""How long a clustering should take, without loading the code that does it."""

from dataclasses import dataclass

from nvclass.clustering.inputs import component_count, numeric_columns
from nvclass.clustering.options import ClusterOptions
from nvclass.clustering.request import check_request, models_for
from nvclass.data import Dataset


@dataclass(frozen=True)
class Cost:
    counts: range  # The numbers of clusters to try.
    columns: int  # The numeric ones.
    components: int  # 0 if the columns are used as they are.
    seconds: float  # On one core.
    pieces: int  # The most workers that could share them.
    quicker: str  # What would save time.


def estimate(data: Dataset, options: ClusterOptions) -> Cost:
    """Raises InputError if the settings do not suit the table."""
    counts, rows = check_request(data, options), len(data.x)
    columns = len(numeric_columns(data.x, data.features))
    components = 0 if options.method == "binomial" else component_count(options.components, rows, columns)
    width = components or columns
    seconds, pieces, quicker = 0.5 + data.x.size * 3e-7, 1, "A narrower range of Clusters"
    if options.method == "mixture":
        gaussians = len(models_for(options.covariance, width)) * sum(counts)
        seconds += gaussians * (rows + 8 * min(rows, 2000) + 40 * width) * (width + 4) ** 2 * 1.2e-9
        pieces, quicker = len(counts), f"{quicker}, one Covariance model or Method=twostep"
    return Cost(counts, columns, components, seconds, pieces, quicker)
