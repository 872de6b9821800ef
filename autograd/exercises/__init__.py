"""Problems to work by hand: `kinds` draws them, a `problem` marks itself, and `folder` prints them."""

from autograd.exercises.folder import write_folder
from autograd.exercises.kinds import KINDS, exercise
from autograd.exercises.problem import Exercise

__all__ = ["KINDS", "Exercise", "exercise", "write_folder"]
