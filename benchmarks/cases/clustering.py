"""Mixtures beside R's mclust, if Rscript is on the path, and two-step beside BIRCH, from which it comes."""

import shutil
import subprocess
from functools import partial

import numpy as np

from benchmarks.harness import Case, cpu_seconds
from benchmarks.tables import read_classes, write_classes
from nvclass.clustering.stability import RESAMPLES

MCLUST = """suppressMessages(library(mclust)); x <- read.csv("table.csv"); x$class <- NULL; set.seed(1)
cat(sum(system.time(Mclust(x, verbose = FALSE))[1:2]))"""
BIRCH_ROWS = 20_000


def mclust(folder):
    if not shutil.which("Rscript"):
        return None
    done = subprocess.run(["Rscript", "-e", MCLUST], cwd=folder, capture_output=True, text=True)
    return None if done.returncode else float(done.stdout)


def birch(folder):
    """BIRCH is handed a threshold that suits the data, and then tries 2 to 15 clusters on its subclusters.

    For stability it only merges resamples of those subclusters, and it makes no test for gaps.
    """
    from scipy.cluster.hierarchy import fcluster, ward
    from sklearn.cluster import Birch
    from sklearn.metrics import calinski_harabasz_score, pairwise_distances_argmin

    def choose():
        centres, rng = tree.subcluster_centers_, np.random.default_rng(0)
        merges = ward(centres)
        best = max(
            range(2, min(16, len(centres))),
            key=lambda k: calinski_harabasz_score(some, fcluster(merges, k, "maxclust")[tree.labels_]),
        )
        for _ in range(RESAMPLES):
            drawn = centres[rng.choice(tree.labels_, min(len(some), 500))]
            fcluster(ward(drawn), best, "maxclust")[pairwise_distances_argmin(some[:500], drawn)]

    x = read_classes(folder)[0]
    some, tree = x[:BIRCH_ROWS] / x.std(axis=0), Birch(threshold=1.2, n_clusters=None)
    return cpu_seconds(lambda: tree.fit(some)) * len(x) / len(some) + cpu_seconds(choose)


def write(keys, rows, columns, folder):
    return {"TYPE": "cluster"} | keys | write_classes(folder, rows, columns, 4, apart=5)


def write_counts(rows, folder):
    rng = np.random.default_rng(0)
    np.savetxt(folder / "table.csv", rng.binomial(30, rng.choice([0.2, 0.5, 0.7], rows)), "%d")
    return {"TYPE": "cluster", "Method": "binomial", "Trials": 30, "PatternFile": "table.csv"}


MIXTURE, TWOSTEP = {"Scaling": "No"}, {"Method": "twostep"}
CASES = [
    Case("cluster mixture, 170 x 5", partial(write, MIXTURE, 170, 5), {"mclust": mclust}),
    Case("cluster mixture, 10,000 x 7", partial(write, MIXTURE, 10_000, 7), {"mclust": mclust}),
    Case("cluster mixture, 40 x 10,000", partial(write, {}, 40, 10_000)),
    Case("cluster twostep, 300 x 10", partial(write, TWOSTEP, 300, 10), {"BIRCH": birch}),
    Case("cluster twostep, 1,000,000 x 10", partial(write, TWOSTEP, 10**6, 10), {"BIRCH": birch}),
    Case("cluster binomial, 100 rows", partial(write_counts, 100)),
    Case("cluster binomial, 100,000 rows", partial(write_counts, 100_000)),
]
