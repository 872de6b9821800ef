"""`jit`: record a whole training step once, and replay it as straight-line code.

The compiler knows no calculus. Run under a `Tape`, the backward pass and the optimizer are only
more ops in a flat list. Read `jitted.py`, `traced.py` and `tape.py`, then a back end.
"""

from autograd.compiler.jitted import Jitted, jit
from autograd.compiler.repeated import Repeated
from autograd.compiler.undoing import undone

__all__ = ["Jitted", "Repeated", "jit", "undone"]
