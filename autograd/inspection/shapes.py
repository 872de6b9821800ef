"""What the shape of a wrong gradient says about the mistake."""

import math

from autograd.ops import Shape


def lacks_a_sum(given: Shape, wanted: Shape) -> bool:
    """Whether `given` is what broadcasting makes of `wanted`, with copies still to be added up."""
    aligned = zip(reversed(given), reversed(wanted), strict=False)
    is_broadcast = len(given) >= len(wanted) and all(n in (m, 1) for m, n in aligned)
    return is_broadcast and math.prod(given) > math.prod(wanted)
