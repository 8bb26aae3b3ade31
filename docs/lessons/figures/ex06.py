"""Figures for the chapter on handwritten digits."""

import matplotlib.pyplot as plt
import numpy as np
from drawing import save, solution

from nncourse import datasets


def network() -> None:
    (images, _), _ = datasets.load_mnist()
    figure, axes = plt.subplots(figsize=(8, 3.2))
    axes.imshow(images[0], cmap="gray_r", extent=(-0.8, 0.8, -0.8, 0.8))
    axes.add_patch(plt.Rectangle((-0.8, -0.8), 1.6, 1.6, fill=False))
    axes.text(0, -1.5, "an image\n28 x 28", ha="center", va="top")
    stages = [
        ("x\n784 pixels", 1.3, "whitesmoke", "flatten,\nscale"),
        ("h\n512 values", 1.0, "lightblue", "Dense,\nReLU"),
        ("z\n10 logits", 0.4, "moccasin", "Dense"),
        ("p\n10 probabilities", 0.4, "mistyrose", "softmax"),
    ]
    for number, (name, height, colour, step) in enumerate(stages):
        x = 2.3 + 1.7 * number
        corner = (x - 0.15, -height)
        axes.add_patch(plt.Rectangle(corner, 0.3, 2 * height, facecolor=colour, edgecolor="black"))
        axes.annotate("", (x - 0.25, 0), (x - 1.4, 0), arrowprops={"arrowstyle": "->"})
        axes.text(x - 0.85, 0.12, step, ha="center", va="bottom")
        axes.text(x, -1.5, name, ha="center", va="top")
    axes.set(xlim=(-1, 8.3), ylim=(-2.1, 1.4))
    axes.axis("off")
    save(figure, "ex06_network")


def softmax() -> None:
    logits = np.array([2.0, 1.0, -1.0])
    powers = np.exp(logits)
    stages = {"logits z": logits, "exp(z)": powers, "divided by their sum": powers / powers.sum()}
    figure, panels = plt.subplots(1, 3, figsize=(8, 2.7), layout="constrained")
    for axes, (name, values) in zip(panels, stages.items(), strict=True):
        axes.bar_label(axes.bar(["0", "1", "2"], values, color="steelblue"), fmt="%.3g", padding=2)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set(title=name, xlabel="class", yticks=[])
        axes.margins(y=0.2)
    save(figure, "ex06_softmax")


def first_epoch() -> None:
    lesson = solution("ex06_mnist")
    lesson.keras.utils.set_random_seed(0)
    (images, labels), _ = datasets.load_mnist()
    x, y = lesson.prepare_images(images), lesson.prepare_labels(labels)
    means: list[float] = []
    note = lesson.keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: means.append(logs["loss"])
    )
    validation = x[55000:], y[55000:]
    history = lesson.build_model().fit(
        x[:55000], y[:55000], 128, validation_data=validation, callbacks=[note], verbose=0
    )
    loss, val_loss = history.history["loss"][0], history.history["val_loss"][0]

    batches = np.arange(1, len(means) + 1)
    each = np.diff(batches * means, prepend=0)  # Keras reports only the mean so far
    figure, axes = plt.subplots(figsize=(7, 3.6))
    axes.plot(batches, each, color="silver", linewidth=1, label="each batch's loss")
    ending = {"marker": "o", "markevery": [-1]}
    axes.plot(
        batches, means, label=f'their mean so far, which ends as "loss": {loss:.2f}', **ending
    )
    axes.plot(batches[-1], val_loss, "s", label=f'"val_loss", measured at the end: {val_loss:.2f}')
    axes.set(xlabel="batch", ylabel="cross-entropy", title="Inside the first epoch", ylim=(0, 2.5))
    axes.legend()
    save(figure, "ex06_first_epoch")


if __name__ == "__main__":
    network()
    softmax()
    first_epoch()
