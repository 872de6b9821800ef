"""Is a gradient right?

`inputs` and `by_hand` pose a `problem`, `slopes` measures, and `compare` judges. `blind_spots`
refuses a check that could not fail. After a failure, `blame` finds the op and `causes` the mistake.
"""

from autograd.checking.blind_spots import NothingToCheck
from autograd.checking.gradcheck import GradcheckReport, gradcheck

__all__ = ["GradcheckReport", "NothingToCheck", "gradcheck"]
