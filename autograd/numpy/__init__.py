"""HIPS autograd and JAX wrap numpy in a module of their own. Here there is no need to."""

raise ImportError(
    "This autograd is chalkgrad's, and has no autograd.numpy. Write `import numpy as np`: numpy's "
    "own functions work on Values and Tensors."
)
