"""What the chapters' figure scripts share. `make figures` runs them all."""

import importlib
import io
import os
import sys
from pathlib import Path
from types import ModuleType

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from PIL import Image

from nncourse.process.launch import QUIET_TENSORFLOW

HERE = Path(__file__).parent

os.environ.update(QUIET_TENSORFLOW)
plt.switch_backend("Agg")
plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False, "font.size": 11})


def solution(stem: str) -> ModuleType:
    """A lesson's reference solution, such as "ex06_mnist"."""
    sys.path.append(str(HERE.parents[2] / "solutions"))
    return importlib.import_module(stem)


def save(figure: Figure, name: str) -> None:
    """With few colours, since every notebook and page carries its figures inside it."""
    figure.savefig(drawn := io.BytesIO(), dpi=100, bbox_inches="tight", facecolor="white")
    Image.open(drawn).convert("RGB").quantize(128).save(HERE / f"{name}.png", optimize=True)
    plt.close(figure)
