"""Weights for the members' evidence, fitted to rows that the members did not see."""

from dataclasses import dataclass

import numpy as np

from nvclass.data import Array

# Gaussian priors on the weights, as means and precisions. They decide when there are few rows.
CLASS_PRIOR = np.array([[3.0, 0.0], [0.05, 2.0]])  # For the evidence and for the log class shares.
RESPONSE_PRIOR = np.array([[1.0], [10.0]])
CLASS_PULL, RESPONSE_PULL = 12.0, 50.0  # Toward equal weights. Outliers make squared errors less telling.
LEAST_WEIGHT = 0.04  # As a share. A member with less is not worth fitting.
SETTING_LOSS = 2.0  # A setting with this much more loss than the best gets 1/e of its share.
MOST_SETTINGS = 3
LEAST_SHARE = 0.15  # Beside the best setting's 1.
LEAST_NOISE = 1e-12  # As a share of the response's variance.


@dataclass(frozen=True)
class Calibrated:
    """One member, with its best settings averaged."""

    multiples: Array  # Of each setting's evidence. Most are 0.
    share_power: float  # The multiple of the log class shares.
    evidence: Array  # (outputs, rows), with both applied.
    loss: float


@dataclass(frozen=True)
class HeldOut:
    """Arrays are (outputs, rows)."""

    targets: Array
    base: Array  # The scores before any evidence.
    log_shares: Array | None  # None for a response.

    @property
    def rows(self) -> int:
        return self.targets.shape[1]

    def error(self, evidence: Array) -> float:
        """The share of rows that are wrong, or the root mean square error."""
        scores = self.base + evidence
        if self.log_shares is None:
            return float(np.sqrt(np.square(scores - self.targets).sum() / max(self.rows, 1)))
        return float((scores.argmax(axis=0) != self.targets.argmax(axis=0)).sum() / max(self.rows, 1))

    def calibrate(self, evidence: Array, penalties: Array) -> Calibrated:
        """Scale each setting's evidence (settings, outputs, rows), and average the settings that did best."""
        prior = RESPONSE_PRIOR if self.log_shares is None else CLASS_PRIOR
        terms = np.empty((prior.shape[1], *self.base.shape))
        if self.log_shares is not None:
            terms[1] = self.log_shares[:, None]
        weights, losses = np.zeros((len(evidence), 2)), np.empty(len(evidence))
        for setting, each in enumerate(evidence):
            terms[0] = each
            weights[setting, : len(terms)], losses[setting] = self._fit(terms, *prior)
        weights[weights[:, 0] < 0] = 0  # Worse than chance is luck, not knowledge to be turned around.
        losses += penalties
        losses[weights[:, 0] == 0] = losses.max()
        shares = _setting_shares(losses)
        loss = float(shares @ losses)
        if self.log_shares is None and self.rows:  # On few rows, the best of many settings may be luck.
            gain = self.rows * np.log(self.error(0 * terms[0]) + LEAST_NOISE) - loss
            shares *= (1 + np.tanh(gain / SETTING_LOSS / 2)) / 2
        multiples, share_power = shares * weights[:, 0], float(shares @ weights[:, 1])
        combined = np.einsum("s,s...->...", multiples, evidence) + share_power * terms[-1]
        return Calibrated(multiples, share_power, combined, loss)

    def blend(self, members: list[Calibrated]) -> Array:
        """A weight of 0 or more for each member, pulled toward equal weights that sum to 1."""
        evidence = np.array([member.evidence for member in members])
        kept, weights = np.array([member.multiples.any() for member in members]), np.zeros(len(members))
        pull = RESPONSE_PULL if self.log_shares is None else CLASS_PULL
        while count := kept.sum():
            weights[kept] = self._fit(evidence[kept], np.full(count, 1 / count), np.full(count, pull))[0]
            worst = np.flatnonzero(kept)[weights[kept].argmin()]
            if weights[worst] > LEAST_WEIGHT * weights.clip(0).sum():
                break
            kept[worst], weights[worst] = False, 0
        return weights

    def _fit(self, terms: Array, means: Array, precisions: Array) -> tuple[Array, float]:
        """The most probable weights of the terms, and their negative log probability."""
        from nvclass.methods.auto.compiled.stacking import fit_weights

        if self.log_shares is not None or not self.rows:
            return fit_weights(terms, self.base, self.targets, means, precisions)
        # In units of the best term's error, half the squared error is the negative log likelihood.
        noise = np.sqrt(min(self.error(term) for term in terms) ** 2 + LEAST_NOISE)
        weights = fit_weights(terms / noise, self.base / noise, self.targets / noise, means, precisions)[0]
        variance = self.error(np.tensordot(weights, terms, 1)) ** 2 + LEAST_NOISE
        return weights, self.rows / 2 * np.log(variance) + precisions @ (weights - means) ** 2 / 2


def _setting_shares(losses: Array) -> Array:
    shares = np.exp((losses.min() - losses) / SETTING_LOSS)
    shares[np.argsort(losses, kind="stable")[MOST_SETTINGS:]] = 0
    shares[shares < LEAST_SHARE] = 0
    return shares / shares.sum()
