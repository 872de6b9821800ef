"""Makes the README's animation and the pictures of pictures.md: `python docs/animation.py`."""

from pathlib import Path

import numpy as np
from PIL import Image

import autograd as ag
import nn
from autograd.show import Picture

IMAGES = Path(__file__).parent / "images"


def save_small(picture: Picture, name: str, width: int) -> None:
    with Image.open(picture.save(IMAGES / name)) as full:
        small = full.convert("RGB").resize((width, width * full.height // full.width))
    small.quantize(256, Image.Quantize.MEDIANCUT).save(IMAGES / name, optimize=True)


# The network of Matt Mazur's "A Step by Step Backpropagation Example".
model = nn.Sequential(nn.Linear(2, 2), nn.Sigmoid(), nn.Linear(2, 2), nn.Sigmoid()).double()
model.load_state_dict(
    {
        "0.weight": [[0.15, 0.20], [0.25, 0.30]],
        "0.bias": [0.35, 0.35],
        "2.weight": [[0.40, 0.45], [0.50, 0.55]],
        "2.bias": [0.60, 0.60],
    }
)
picture = nn.draw(model, nn.QuadraticLoss(), [[0.05, 0.10]], [[0.01, 0.99]], lr=0.5)
picture.save(IMAGES / "backward.gif")

w, b = ag.Value(0.8), ag.Value(-0.4)
loss = (w * 1.5 + b).sigmoid() + w**2
save_small(ag.draw(loss), "ops.png", 1400)

nn.seed(0)
x, y = nn.data.xor()
small = nn.Sequential(nn.Linear(2, 4), nn.Tanh(), nn.Linear(4, 1), nn.Sigmoid())
save_small(nn.draw(small, nn.BCELoss(), x, y, sample=1), "neurons.png", 1600)

deep = nn.Sequential(*[part for _ in range(7) for part in (nn.Linear(8, 8), nn.Sigmoid())])
save_small(nn.draw(deep, nn.MSELoss(), np.eye(8), np.eye(8)), "layers.png", 1280)
print(f"Wrote the pictures to {IMAGES}")
