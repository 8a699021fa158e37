"""What the report says of Method=auto: the members, their settings and their weights."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from nvclass.data import Array, Arrays
from nvclass.methods.auto.members import MEMBERS, Member
from nvclass.prepare.spectra import STEPS
from nvclass.report.document import Bars, Block, Cell, Plot, Section, Table
from nvclass.report.methods import MethodView
from nvclass.wording import counted, percent

STEP_TITLES = {
    "none": "left it as it is",
    "snv": "standardised each row of it",
    "derivative": "took its derivative",
    "both": "standardised each row of it and took the derivative",
}


def describe(view: MethodView) -> list[Section]:
    tried = np.flatnonzero(np.max([trace["choices"] for trace in view.traces], axis=0) >= 0)
    answers = "log odds" if view.classes else "predictions"
    blocks: list[Block] = [
        f"Method=auto tries {len(tried)} kinds of model on inner folds of the training rows. Each keeps its "
        f"best settings and is calibrated, and their {answers} are added with the weights that did best on "
        "the rows held out. A member of weight 0 is left out of the model.",
        *_choices(view),
    ]
    if view.model:
        blocks += _model(view.model.trace, len(view.classes))
    if len(view.traces) > 1:
        weights = np.array([_shares(trace) for trace in view.traces]).T
        rows = [
            (
                MEMBERS[i].title,
                percent(weights[i].mean()),
                percent(weights[i].min()),
                percent(weights[i].max()),
            )
            for i in tried
        ]
        caption = f"Weights in the {counted(len(view.traces), 'fold')}, each of which chose its own"
        blocks.append(Table(("Member", "Mean", "Least", "Most"), rows, caption))
    return [Section("What was combined", blocks)]


def setting_text(member: Member, classes: int, choice: int) -> str:
    chosen = zip(member.setting_names, member.settings(classes)[choice], strict=True)
    return ", ".join(f"{name} {value:g}" for name, value in chosen)


def _choices(view: MethodView) -> Iterator[str]:
    """The spectral step and the logarithm, where they came into question."""
    traces = [view.model.trace] if view.model else view.traces

    def who(count: int) -> str:
        return "The model" if view.model else f"{count} of the {counted(len(traces), 'fold')}"

    if steps := Counter(STEPS[int(trace["step"])] for trace in traces if trace["step"] >= 0):
        taken = (f"{who(count)} {STEP_TITLES[step]}." for step, count in steps.most_common())
        yield " ".join(["Neighbouring columns form a curve, so the spectral steps were tried.", *taken])
    if count := sum(bool(trace["logarithm"]) for trace in traces):
        yield f"{who(count)} fitted the response's logarithm, so larger predictions have wider intervals."


def _shares(trace: Arrays) -> Array:
    return trace["weights"] / (trace["weights"].sum() or 1)


def _model(trace: Arrays, classes: int) -> list[Block]:
    shares = _shares(trace)
    if not shares.any():
        rival = "the class shares" if classes else "the mean"
        return [f"No member did better than {rival} alone, so every row gets the same answer."]
    order = [i for i in np.argsort(-shares, kind="stable") if trace["choices"][i] >= 0]
    rows: list[list[Cell]] = []
    for i in order:
        error = percent(trace["errors"][i]) if classes else f"{trace['errors'][i]:.4g}"
        setting = setting_text(MEMBERS[i], classes, trace["choices"][i])
        rows.append([MEMBERS[i].title, percent(shares[i]), error if trace["held_out"] else "", setting])
    titles = [MEMBERS[i].title for i in order]
    measure = "error" if classes else "RMSE of the logarithm" if trace["logarithm"] else "RMSE"
    return [
        Table(("Member", "Weight", f"Inner {measure}", "Best setting"), rows, "The model fitted on all rows"),
        "The inner figures guided these choices, so they flatter the members. Quote a cross-validated error.",
        Plot("weights", "The members' weights", lambda: [Bars(titles, 100 * shares[order])], "Weight, %"),
    ]
