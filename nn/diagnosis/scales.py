"""Data that is far larger than the usual starts and learning rates are made for."""

import numpy as np

from autograd import Node, ops
from autograd.diagnosis import Finding
from autograd.diagnosis.finding import listed
from autograd.inspection.layers import activated_layers, computed_from
from autograd.inspection.notation import number, size_of
from autograd.inspection.weighted_sum import MATRIX_PRODUCTS
from autograd.ops import Array, Numbers
from nn.diagnosis.examination import Examination
from nn.diagnosis.progress import has_learned
from nn.diagnosis.targets import comparisons

_LARGE_INPUT, _LARGE_SUM, _LARGE_TARGET = 50, 5, 500


def _typical(x: Numbers) -> float:
    """The root mean square."""
    return size_of(x) / float(max(np.size(x), 1) ** 0.5)


def large_inputs(case: Examination) -> list[Finding]:
    """Large inputs that meet weights as they are. Indices do not, nor what the model scales itself."""
    x = case.x.astype(float)
    if not x.size or not _LARGE_INPUT <= np.abs(x).max() < np.inf:
        return []
    products, weighted = _large_factors(case)
    if not products or has_learned(case):
        return []
    later = computed_from(case.trace, products)
    sums = [layer.z for layer in activated_layers(case.trace) if layer.outputs[0] in later]
    outputs = [np.ravel(case.trace.value(node)) for node in case.outputs]
    size = _typical(sums[0] if sums else np.concatenate(outputs or [np.zeros(1)]))
    if size < _LARGE_SUM:  # small weights or a batch norm make up for them
        return []
    if not (seen := _large_columns(case, x, weighted) if x.ndim == 2 else _large_as_a_whole(x)):
        return []
    place, what = seen
    if np.isfinite(size):
        what += f", and the weighted sums that follow are about {number(size, 2).text}"
    return [
        Finding(
            "unscaled-inputs",
            place,
            f"{what}. A weight's gradient is δ × its input, so a learning rate that suits the "
            "rest of the model is far too large for these weights.",
            "Scale the inputs to about 1, by the training set's numbers: "
            + (_BY_COLUMN if x.ndim == 2 and np.all(x.std(axis=0) > 0) else _AS_A_WHOLE),
        )
    ]


_BY_COLUMN = "x = (x - x.mean(axis=0)) / x.std(axis=0)."
_AS_A_WHOLE = "x = (x - x.mean()) / x.std()."


def _large_factors(case: Examination) -> tuple[list[Node], Array]:
    """The model's products with a large number in them, and the numbers in those products."""
    products, factors = [], [np.zeros(0)]
    for node in case.trace.nodes:
        if node.op in (*MATRIX_PRODUCTS, ops.multiply) and case.is_new(node):
            large = [x for x in node.seen[:2] if np.abs(x).max(initial=0) >= _LARGE_INPUT]
            if large:
                products.append(node)
                factors += map(np.ravel, large)
    return products, np.concatenate(factors)


def _large_as_a_whole(x: Array) -> tuple[str, str] | None:
    if _typical(x) < _LARGE_INPUT:
        return None
    return "x", f"The inputs run from {number(x.min()).text} to {number(x.max()).text}"


def _large_columns(case: Examination, x: Array, weighted: Array) -> tuple[str, str] | None:
    sizes = np.sqrt(np.mean(x**2, axis=0))
    large = sizes >= _LARGE_INPUT
    # A column of indices for an Embedding is large too, but meets no weight.
    peaks = x[np.abs(x).argmax(axis=0), np.arange(x.shape[1])]
    met = np.isin(peaks.astype(np.float32), weighted.astype(np.float32))
    columns = np.flatnonzero(large & met if np.any(large & met) else large)
    if not len(columns):
        return None
    columns = columns[np.argsort(-sizes[columns], kind="stable")]
    names = [repr(case.columns[i]) if case.columns else str(i) for i in columns]
    shown = [
        f"{number(sizes[i], 2).text} in column {name}"
        for i, name in zip(columns[:3], names[:3], strict=True)
    ]
    more = (
        f" ({len(columns):,} of the {x.shape[1]:,} are over {_LARGE_INPUT})"
        if len(columns) > 3
        else ""
    )
    place = f"{'column' if len(columns) == 1 else 'columns'} {listed(names)} of x"
    return place, f"The inputs are about {', '.join(shown)}{more}"


def large_targets(case: Examination) -> list[Finding]:
    """Large targets, with outputs that are nowhere near them."""
    if not case.y.size or np.abs(case.y.astype(float)).max() < _LARGE_TARGET:
        return []
    if not (pairs := list(comparisons(case))):
        return []
    wanted = _typical(np.concatenate([each.targets for each in pairs]))
    given = _typical(np.concatenate([np.ravel(case.trace.value(c.predictions)) for c in pairs]))
    if not (wanted >= _LARGE_TARGET and given < wanted / 10):
        return []
    return [
        Finding(
            "unscaled-targets",
            "y",
            f"The targets are about {number(wanted, 2).text} in size, and the outputs about "
            f"{number(given, 2).text}. Steps of the usual size take very long to get that far, and "
            "steps that grow with the error overshoot.",
            "Train on (y - y.mean()) / y.std(), and scale the predictions back.",
        )
    ]
