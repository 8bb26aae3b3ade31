"""Judge a network that answers a yes-or-no question."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nncourse.checks import models
from nncourse.checks.student import Student


def expect_classifier(student: Student, model: Any, sizes: Sequence[int]) -> bool:
    """Assert ReLU layers and one output under binary cross-entropy. True if it is a raw score."""
    last = models.output_activation(student, model, sizes, hidden="ReLU")
    assert last != "softmax", (
        "Softmax over one unit always gives 1, so every row is called positive. "
        "Which activation turns a single score into a probability?"
    )
    loss = models.loss_name(student, model, outputs=1)
    assert loss.startswith("binary"), (
        f"The loss is {loss if loss.startswith('mean') else 'of another kind'}; "
        "expected binary cross-entropy, the loss for one yes-or-no output."
    )
    is_raw = loss.endswith("logits")
    if is_raw:
        assert last == "no activation", (
            f"The loss has `from_logits=True`, so it expects raw scores, but the output has {last}."
        )
    else:
        assert last == "sigmoid", (
            f"The output has {last}, so it is not a probability, which the loss expects. "
            "Which activation squeezes any score to between 0 and 1?"
        )
    return is_raw


def expect_accuracy(student: Student, model: Any, is_raw: bool) -> None:
    """Assert that a metric is accuracy, on outputs where precision, recall and AUC all differ."""
    labels = np.array([1, 1, 1, 1, 0, 0, 0])[:, None]
    probabilities = np.array([0.95, 0.85, 0.8, 0.1, 0.9, 0.75, 0.2])[:, None]
    outputs = np.log(probabilities / (1 - probabilities)) if is_raw else probabilities
    models.expect_metric(student, model, "accuracy", labels, outputs, 4 / 7)
