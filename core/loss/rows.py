"""Row loss: the primitive that every score is a weighted mean of."""

import numpy as np

EPSILON = float(np.finfo(np.float64).eps)


def log_loss(true_class_probability: np.ndarray) -> np.ndarray:
    return -np.log(np.clip(true_class_probability, EPSILON, 1 - EPSILON))


def row_loss(response: np.ndarray, labels: np.ndarray, classifies: bool) -> np.ndarray:
    """`response` is outputs × rows. A classifier's labels are positions in it; -1 is a class that it lacks."""
    if not classifies:
        return (response[0] - labels) ** 2
    return log_loss(np.where(labels >= 0, response[labels, np.arange(response.shape[1])], 0.0))
