"""Makes the README's animation: `python docs/animation.py`."""

from pathlib import Path

import nn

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
print(picture.save(Path(__file__).parent / "images" / "backward.gif"))
