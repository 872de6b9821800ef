"""A sequence layer that lacks batch_first=True, and so takes the samples for steps."""

from collections.abc import Iterator

import numpy as np

from autograd.diagnosis import Finding
from autograd.inspection.notation import shortened
from nn.diagnosis.examination import Examination
from nn.layers.attention import MultiheadAttention
from nn.layers.recurrent import Unrolling
from nn.running import as_array


def taken_for_steps(case: Examination) -> Iterator[Finding]:
    """The first such layer. The shapes all fit, so nothing else would tell."""
    for module, inputs, _ in case.calls:
        if not isinstance(module, Unrolling | MultiheadAttention) or module.batch_first:
            continue
        shape = np.shape(as_array(inputs[0])) if inputs else ()
        if len(shape) != 3 or shape[0] != case.samples or 1 in shape[:2]:
            continue
        # If y has the second axis too, the steps may really come first, with a target for each.
        if shape[:2] == case.x.shape[:2] and shape[1] not in case.y.shape:
            path = shortened(case.path_of(module) or "")
            yield Finding(
                "batch-axis",
                ": ".join(filter(None, [path, module.describe()])),
                f"x and y have a row for each of {shape[0]:,} samples, but this layer reads its "
                f"input of shape {shape} as (steps, batch, features). So it mixes the samples, "
                "and never goes along a sequence.",
                "Make the layer with batch_first=True.",
            )
            return
