"""The vote, failed networks, and networks that stop at different times."""

from dataclasses import replace

import numpy as np
import pytest

from nvclass.methods import network
from tests.network import plain
from tests.support import blobs


def constant_networks(outputs, voters=None):
    """Networks that ignore their input and give these outputs."""
    outputs = np.array(outputs, float).reshape(len(outputs), -1)
    last = np.zeros((len(outputs), 2, outputs.shape[1]))
    last[:, 1] = np.log(outputs / (1 - outputs))
    arrays = {"layer0": np.zeros((len(outputs), 2, 1)), "layer1": last}
    arrays["voters"] = np.array(voters or [True] * len(outputs))
    return network.score(arrays | {"present": np.ones(max(2, outputs.shape[1]), bool)}, np.zeros((1, 1)))


def test_with_two_classes_the_score_is_the_median_so_it_follows_the_vote():
    scores = constant_networks([0.55, 0.6, 0.01])
    assert (scores.call[0], scores.votes[0].tolist()) == (1, [1, 2])
    assert scores.probability[0] == pytest.approx([0.45, 0.55])


def test_ties_go_to_the_higher_mean_output():
    assert constant_networks([[0.6, 0.5, 0.1], [0.1, 0.9, 0.1], [0.1, 0.3, 0.4]]).call[0] == 1
    scores = constant_networks([0.6, 0.1], [True, False, True])
    assert (scores.call[0], scores.extras["loop_calls"][0].tolist()) == (0, [1, -1, 0])
    assert scores.probability[0] == pytest.approx([0.65, 0.35])


def test_a_diverged_run_is_a_named_failure(run, table):
    x, y = blobs([8, 8])
    result = run(TYPE="2_2", PatternFile=table(x * 1e300, y), Eta=1e30, Scaling="No", Loop=3)
    assert (result.status, "diverged" in result.stderr) == (1, True)


def test_learning_nothing_is_said_in_the_conclusion(run, table):
    x, y = blobs([8, 8])
    report = run(TYPE="2_2", PatternFile=table(x + 1e6, y), Scaling="No").report
    assert report.index("Nothing was learned") < report.index("better than guessing")


def test_networks_that_stop_early_do_not_disturb_their_neighbours():
    problems = [
        plain.make_problem((5, 9, 1), held=(row % 37,), tolerance=0.002 * (row % 9), max_cycles=3000 + row)
        for row in range(70)
    ]
    problems[3] = replace(
        problems[3],
        recipe=replace(problems[3].recipe, options=replace(problems[3].options, eta=1e38, loss="entropy")),
    )
    together = network.fit(problems)
    assert len({int(fitted.trace["cycles"][0]) for fitted in together}) > 20
    for problem, fitted in list(zip(problems, together, strict=True))[::6]:
        np.testing.assert_equal(network.fit([problem])[0].arrays, fitted.arrays)


@pytest.mark.parametrize(
    ("keys", "limit"),
    [
        ({"NetStructure": "[3,4000,4000,3]", "Loop": 9999}, "at most 100,000,000. Set Loop to 5 or less"),
        ({"NetStructure": [3] * 13}, "11 hidden layers, and the limit is 10"),
    ],
)
def test_oversized_models_are_refused_with_the_limit(run, table, keys, limit):
    result = run(TYPE="2_2", PatternFile=table(*blobs([5, 5, 5])), **keys)
    assert result.status == 2
    assert limit in " ".join(result.stderr.split())
