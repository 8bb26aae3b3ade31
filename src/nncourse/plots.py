"""Where a lesson's pictures go."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FOLDER = Path("plots")


def save(figure: "Figure", name: str) -> None:
    """Save a figure as plots/NAME.png. In a notebook, show it too."""
    import matplotlib.pyplot as plt

    FOLDER.mkdir(exist_ok=True)
    figure.savefig(FOLDER / f"{name}.png", dpi=110, bbox_inches="tight")
    print(f"Saved {FOLDER / name}.png")
    if "ipykernel" in sys.modules:
        sys.modules["IPython.display"].display(figure)
    plt.close(figure)
