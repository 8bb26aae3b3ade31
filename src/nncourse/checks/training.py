"""Judge training by the record of `fit`, not by what the task says of it."""

from collections import Counter
from typing import Any

import numpy as np

from nncourse.checks import expect
from nncourse.checks.models import DEFAULT_RATE
from nncourse.checks.record import History, Rows, Run
from nncourse.checks.student import Student
from nncourse.wire import Handle, describe
from nncourse.worker import probes

SWAPPED = " `fit` takes the batch size before the epochs: name both."
UNREADABLE = "The rows given to `fit` could not be read. Give it arrays or a `tf.data` dataset."


def rows_of(student: Student, load: Any, start: int, stop: int | None) -> list[Handle]:
    """x and y, as views in the worker of the pair that the cached probe `load` gives."""
    return [student.hold(probes.rows_of, load, part, start, stop) for part in (0, 1)]


def runs(student: Student) -> list[Run]:
    """The models trained so far in this check, in order."""
    return [run for run in student.record.runs.values() if run.epochs]


def run_of(student: Student, model: Any) -> Run:
    """Assert that `model` was trained by `fit`, and return the record."""
    assert runs(student), "The model was never trained: `fit` did not run for even one epoch."
    own = [run for run in runs(student) if run.model.key == getattr(model, "key", None)]
    assert own, "`fit` trained another model, so this one has learned nothing."
    expect_readable_rows(own[0])
    if not _is_borne_out(student, own[0]):
        student.doubt(
            "The model does not predict as the record of its training says that it should. "
            "Were its weights changed or put back after `fit`?"
        )
    return own[0]


def expect_readable_rows(run: Run) -> None:
    assert run.fits and all(trained for trained, _ in run.fits), UNREADABLE


def expect_untrained_start(run: Run) -> None:
    assert not run.earlier_steps, (
        "Training began from a model that had already been trained. Build a new one at each call."
    )


def _is_borne_out(student: Student, run: Run) -> bool:
    """Hold the record against the model as it is now."""
    if student.probe(probes.weights_digest, run.model) == run.first_weights:
        return False
    trained, validated = run.fits[-1]
    rows = validated or trained
    if rows is None or rows.x is None:
        return True  # a large table, whose check measures the predictions itself
    loss = student.probe(probes.loss_now, run.model, rows.x, rows.y)
    recorded = run.history.get("val_loss" if validated else "loss", [])
    if loss is None or not np.isfinite([loss, *recorded]).all():
        return True
    if validated and len(recorded) == run.epochs:
        return bool(np.isclose(loss, recorded, rtol=0.02, atol=1e-3).any())
    # A training loss is a mean over weights that were still moving, so it only sets a bound.
    return bool(loss <= 5 * max(recorded[-3:], default=loss) + 0.3)


def expect_schedule(
    run: Run, epochs: int | None, batch_size: int, rate: float | None = DEFAULT_RATE
) -> None:
    """Assert the batch size and, unless they are None, the epochs and the learning rate."""
    assert rate is None or np.allclose(run.learning_rates, rate, rtol=1e-4), (
        f"Training ran at a learning rate of {run.learning_rates[0]:.3g}; expected {rate:g}."
    )
    assert epochs in (None, run.epochs), (
        f"Training ran for {run.epochs} epochs; expected {epochs}."
        + (SWAPPED if run.epochs == batch_size else "")
    )
    for rows, _ in run.fits:
        assert rows and min(rows.batch_size, rows.count) == min(batch_size, rows.count), (
            f"Training used batches of {rows and rows.batch_size}; expected {batch_size}."
            + (" Keras takes 32 unless it is told." if rows and rows.batch_size == 32 else "")
        )
    assert rows
    assert run.steps >= run.epochs * (rows.count // batch_size), (
        f"Training made only {run.steps} updates, so an epoch did not visit every row."
    )


def expect_budget(student: Student, parameters: int, rows: int) -> None:
    """Assert that all the models trained in this check keep, together, to a design's budget."""
    found = runs(student)
    assert found, "No Keras model was trained: `fit` did not run for even one epoch."
    assert all(trained for run in found for trained, _ in run.fits), UNREADABLE
    size, seen = sum(run.parameters for run in found), sum(run.rows_trained for run in found)
    assert size <= parameters, (
        f"Training used {size:,} parameters, over the budget of {parameters:,}. "
        "`model.summary()` shows which layer holds most of them."
    )
    assert seen <= rows, (
        f"Training saw {seen:,} rows, over the budget of {rows:,}. Each epoch counts them again."
    )


def expect_rows(run: Run, x: Any, y: Any, x_val: Any = None, y_val: Any = None) -> None:
    """Assert which rows trained and, if given, which validated after every epoch."""
    for trained, validated in run.fits:
        assert trained
        if x_val is not None and trained.x is not None:
            leaked = _tally(trained.x).keys() & _tally(x_val).keys() - _tally(x).keys()
            assert not leaked, (
                "Validation rows were also trained on, so they no longer show how the model "
                "does on data that it has not seen."
            )
        _expect_same(trained, x, y, "trained on")
        if x_val is not None:
            assert validated, "`fit` was given no validation data, so nothing shows overfitting."
            _expect_same(validated, x_val, y_val, "validated on")
    if x_val is not None:
        count = len(run.history.get("val_loss", []))
        assert count == run.epochs, f"Only {count} of {run.epochs} epochs were validated."


def real_history(student: Student, returned: Any, run: Run) -> History:
    """Assert that `returned` is a History of what really happened, and return its curves."""
    assert not isinstance(returned, dict), (
        "The result is a dict. Return the History that `fit` gives, not its `.history`."
    )
    claimed = student.probe(probes.history_of, returned)
    assert isinstance(claimed, dict), (
        f"The result is {describe(returned)}; expected the History that `fit` returns."
    )
    for name in ("loss", "val_loss", *claimed.keys() & run.history.keys()):
        real = np.array(run.history.get(name, []))
        assert np.isfinite(real).all(), f"Training broke down: its {name} became nan or inf."
        assert len(claimed.get(name, [])) == len(real), (
            f"The History's {name} has length {len(claimed.get(name, []))}, but training "
            f"measured {len(real)}. Return the History of the whole run."
        )
        assert expect.matches(claimed.get(name, []), real, 1e-4), (
            f"The History's {name} is not what training measured. Return it as `fit` gave it."
        )
    return run.history


def _expect_same(rows: Rows, x: Any, y: Any, verb: str) -> None:
    assert rows.count == len(x), f"`fit` {verb} {rows.count} rows; expected all {len(x)} given."
    if rows.x is not None:
        assert _tally(rows.x) == _tally(x), (
            f"`fit` {verb} other values than the rows given. They need no more preparing."
        )
        assert _tally(rows.x, rows.y) == _tally(x, y), (
            f"The rows that `fit` {verb} no longer have their own labels. If you shuffle, "
            "move rows and labels together."
        )


def _tally(*tables: Any) -> Counter[bytes]:
    """The rows of these tables, side by side, in any order and any numeric type."""
    columns = [np.asarray(table, "float32").reshape(len(table), -1) for table in tables]
    return Counter(row.tobytes() for row in np.hstack(columns) + 0)
