"""Is a gradient right? `slopes` measures, `compare` judges, `blame` finds the op and the cause."""

from autograd.checking.gradcheck import GradcheckReport, NothingToCheck, gradcheck

__all__ = ["GradcheckReport", "NothingToCheck", "gradcheck"]
