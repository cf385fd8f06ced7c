"""The regression with which the judge and the gate are fitted."""

import numpy as np


def logistic_regression(described, labels, penalty):
    """The weight of each named feature, with a ridge penalty, by Newton's method. One feature is "bias"."""
    names = list(described[0])
    raw = np.array([[features[name] for name in names] for features in described])
    is_bias = np.array(names) == "bias"
    means, spreads = raw.mean(axis=0) * ~is_bias, np.maximum(raw.std(axis=0), 0.05)
    rows, ridge = (raw - means) / spreads, np.diag(penalty * ~is_bias)
    weights = np.zeros(len(names))
    for _ in range(12):
        chances = 1 / (1 + np.exp(-rows @ weights))
        curvature = (rows.T * chances * (1 - chances)) @ rows + ridge
        weights -= np.linalg.solve(curvature, rows.T @ (chances - np.array(labels)) + ridge @ weights)
    weights /= spreads
    weights[is_bias] -= weights @ means
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}
