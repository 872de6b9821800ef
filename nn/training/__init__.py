"""`fit`. Read `loop.py`: all else here stands beside that loop, and does one job for it."""

from nn.training.going_back import Diverged
from nn.training.history import History
from nn.training.loop import fit
from nn.training.scoring import evaluate

__all__ = ["Diverged", "History", "evaluate", "fit"]
