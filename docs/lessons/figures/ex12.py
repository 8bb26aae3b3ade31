"""The figures of the convnet chapter."""

import drawing
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

lesson = drawing.solution("ex12_convnet")
RUNS = 3


def grid(axes: Axes, values: np.ndarray, title: str, outlined: int) -> None:
    """Draw the numbers, with a frame round the top left `outlined` rows and columns."""
    axes.imshow(values, cmap="RdBu_r", vmin=-10, vmax=10)
    for (row, column), value in np.ndenumerate(values):
        axes.text(column, row, f"{value + 0:g}", ha="center", va="center", fontsize=13)
        axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, color="0.7"))
    axes.add_patch(Rectangle((-0.5, -0.5), outlined, outlined, fill=False, lw=2.5, clip_on=False))
    axes.set_title(title)
    axes.axis("off")


def window() -> None:
    image = np.diag([2.0, 3, 1, 0, 0])
    image[3, 0] = image[4, 0] = image[1, 4] = 1
    kernel = np.array([[1, -1], [-1, 1]])
    found = lesson.conv2d(image, kernel)
    pooled = lesson.max_pool(np.maximum(found, 0)[..., None], 2)[..., 0]
    figure, row = plt.subplots(1, 4, figsize=(8, 3), width_ratios=[5, 2, 4, 2])
    grid(row[0], image, "image X", 2)
    grid(row[1], kernel, "filter K", 2)
    grid(row[2], found, "map M", 1)
    grid(row[3], pooled, "after ReLU\nand pooling", 0)
    drawing.save(figure, "ex12_window")


def shifts() -> None:
    (images, labels), (test_images, test_labels) = lesson.load_images()
    rng, steps = np.random.default_rng(0), range(-3, 4)
    moved = np.array([lesson.move(image, *rng.integers(-3, 4, 2)) for image in images])
    tests = [np.array([lesson.move(image, 0, step) for image in test_images]) for step in steps]
    designs = {
        "Dense network": (lesson.dense_network, images),
        "convnet": (lesson.small_convnet, images),
        "convnet, trained on moved images": (lesson.small_convnet, moved),
    }
    figure, axes = plt.subplots(figsize=(7, 4.2))
    for name, (build, x) in designs.items():
        runs = []
        for seed in range(RUNS):
            lesson.keras.utils.set_random_seed(seed)
            model = lesson.train_plainly(build(), x, labels)
            runs.append([100 * lesson.accuracy(model, test, test_labels) for test in tests])
        print(name, np.round(runs, 1), sep="\n")
        label = f"{name} ({model.count_params():,} parameters)"
        axes.plot(steps, np.mean(runs, axis=0), "o-", label=label)
        axes.fill_between(steps, np.min(runs, axis=0), np.max(runs, axis=0), alpha=0.2)
    axes.set(xlabel="pixels moved to the right", ylabel="test accuracy (%)", ylim=(0, 100))
    axes.legend(loc="lower center", frameon=False)
    drawing.save(figure, "ex12_shifts")


if __name__ == "__main__":
    window()
    shifts()
