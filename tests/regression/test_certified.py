"""Against values computed in exact or certified arithmetic."""

import json
from fractions import Fraction

import numpy as np
from pytest import approx
from statsmodels.datasets import longley

# Certified by NIST's Statistical Reference Datasets, for Longley (1967).
LONGLEY = [
    (-3482258.63459582, 890420.383607373),
    (15.0618722713733, 84.9149257747669),
    (-0.035819179292591, 0.0334910077722432),
    (-2.02022980381683, 0.488399681651699),
    (-1.03322686717359, 0.214274163161675),
    (-0.0511041056535807, 0.22607320006937),
    (1829.15146461355, 455.478499142212),
]


def coefficients(result):
    return {term["name"]: term["coefficient"] for term in result["terms"]}


def test_colour_study_quadratic(run, shared):
    done = run(TYPE="regress", PatternFile=shared / "data/studies/so2.csv", Degree=2)
    found = done.json["regression"]
    expected = json.loads((shared / "reference/so2.json").read_text())["models"]["II_backward"]
    assert found["dropped"] == ["G", "R*B", "R*G", "G*S"]

    def name(term):
        letters = ["RGBSH"[int(digit) - 1] for digit in term[1:]] if term != "const" else [term]
        return f"{letters[0]}^2" if letters[1:] == letters[:1] else "*".join(letters)

    assert coefficients(found) == approx(
        dict(zip(map(name, expected["terms"]), expected["coef"], strict=True)), rel=1e-9
    )
    assert (found["r2"], found["f"]) == approx((expected["r2"], expected["F"]))
    assert found["white_p"] == approx(expected["white"]["p"])
    assert found["condition"] == approx(expected["condition_raw"], rel=1e-5)
    errors = [found[name] for name in ("rmse", "press_rmse", "cv_rmse", "level_rmse")]
    assert errors == approx([0.96467, 3.25334, 8.04250, 64.0], rel=1e-3)
    assert found["white"]["coefficients"] == approx(expected["white"]["coef"])
    assert "For a value that the model has not seen, expect 64.0, not 8.04" in done.report


def test_colour_study_linear(run, shared):
    found = run(TYPE="regress", PatternFile=shared / "data/studies/so2.csv").json["regression"]
    assert coefficients(found) == approx({"const": 1802.637634, "G": -11.734951, "H": -5.048233})
    assert (found["cv_rmse"], found["level_rmse"]) == approx((19.146, 50.9), rel=1e-3)


def full_fit(run, file, degree, **keys):
    """Each term's coefficient and standard error."""
    done = run(TYPE="regress", PatternFile=file, Degree=degree, Stepwise="none", **keys)
    return np.array([(term["coefficient"], term["se"]) for term in done.json["regression"]["terms"]])


def test_nist_longley(run, table):
    file = table(**longley.load_pandas().data)
    assert full_fit(run, file, 1, LabelColumn="TOTEMP") == approx(np.array(LONGLEY), rel=1e-9, abs=0)


def test_nist_wampler1(run, table):
    x = np.arange(21)
    found = full_fit(run, table(x=x, y=sum(x**power for power in range(6))), 5)
    assert found == approx(np.array([(1, 0)] * 6), rel=1e-9, abs=0)


def test_nist_filip(run, shared):
    expected = json.loads((shared / "reference/nist.json").read_text())["Filip"]
    found = full_fit(run, shared / "data/tables/filip.csv", 10)
    assert approx(np.array([expected["coef"], expected["se"]]), rel=1e-7, abs=0) == found.T


def test_tenth_degree_agrees_with_rational_arithmetic(run, table):
    """Shaped like Filip, on which the normal equations in floating point get no digit right."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-9, -3, 40).round(3)
    y = (np.tanh(x + 6) + rng.normal(0, 0.01, 40)).round(4)
    rows = np.array(
        [[Fraction(a) ** power for power in range(11)] + [Fraction(b)] for a, b in zip(x, y, strict=True)]
    )
    system = rows[:, :-1].T @ rows
    for pivot in range(11):
        scaled = system[pivot] / system[pivot, pivot]
        system = system - np.outer(system[:, pivot], scaled)
        system[pivot] = scaled
    assert full_fit(run, table(x=x, y=y), 10)[:, 0] == approx(system[:, -1].astype(float), rel=1e-7, abs=0)


def test_whole_number_polynomial_far_from_zero_is_recovered(run, table):
    year = np.arange(1990, 2021)
    file = table(year=year, y=7 - 3 * year + 2 * year**2 + year**3)
    done = run(TYPE="regress", PatternFile=file, Degree=3, Stepwise="none")
    found = coefficients(done.json["regression"])
    assert [found["year^2"], found["year^3"]] == approx([2, 1], rel=1e-8)
    assert "The fit is exact" in done.report
