"""What stands over the cards: a title, a legend, and the rules that the numbers need."""

import numpy as np

from autograd.inspection import notation
from autograd.show.scene import Scene
from nn.show.cards.batch import Batch
from nn.show.cards.losses import BINARY
from nn.show.cards.working import MOST_NEURONS, NetworkWorking

_LONGEST_SAMPLE = 40
_LETTERS_TO_A_LINE = 136


def headed_scene(working: NetworkWorking, batch: Batch) -> Scene:
    """A scene with nothing in it yet."""
    legend = [
        "δ = ∂L/∂z = what arrives × slope;  a weight's ∇ = δ × its input;  weight × δ goes back"
    ]
    if not working.format.blanks:
        legend[0] += ";  blue is positive, orange negative"
    if any(map(working.left_out, range(-1, len(working.layers)))):
        legend.append(
            f"A wide layer shows its {MOST_NEURONS} largest δ, and the inputs their {MOST_NEURONS} "
            'largest. view="layers" covers all.'
        )
    notes = _packed([*_rules(working), *_batch_notes(batch), *_factor_notes(working)])
    return Scene(_title(working), legend, notes=notes)


def _packed(notes: list[str]) -> list[str]:
    """On few lines, with no note cut in two."""
    lines: list[str] = []
    for note in notes:
        if lines and len(lines[-1]) + len(note) < _LETTERS_TO_A_LINE:
            lines[-1] += f";  {note}"
        else:
            lines.append(note)
    return lines


def _title(working: NetworkWorking) -> str:
    sample, given = working.sample, working.format.given
    widths = [len(sample.inputs), *(layer.width for layer in sample.layers)]
    network = f"a {notation.shortened('-'.join(map(str, widths)))} network"
    if widths[1:] == [1]:
        network = "a neuron"
    x, y = (
        ", ".join(given(number).text for number in numbers[:_LONGEST_SAMPLE])
        for numbers in (np.ravel(sample.batch.x[sample.sample]), sample.y)
    )
    which = f"({x}) → {y if sample.y.size == 1 else f'({y})'}"
    title = f"Backward pass of {network}, for "
    title += f"sample {sample.sample}" if len(sample.batch.x) > 1 else "one sample"
    return f"{title}: {which}" if len(which) <= _LONGEST_SAMPLE else title


def _rules(working: NetworkWorking) -> list[str]:
    """Each rule once, for the layers that use it."""
    rules = []
    for neuron in working.neurons():
        for name, slope in neuron.slopes.items():
            if slope.rule:
                rules.append(f"for {neuron.a.rule}, {name} = {slope.rule}")
    for k, softmax in working.softmaxes.items():
        neuron = next(iter(working.layers[k].values()))
        assert neuron.p is not None
        rules.append(f"p = {neuron.p.rule}")
        if softmax.share and neuron.through_softmax:
            back = neuron.through_softmax
            rules.append(f"{back.name} = {back.rule}, with S = {softmax.share.rule}")
    formula = working.sample.formula
    mean = f" (L is a mean of {formula.count})" if formula and formula.count > 1 else ""
    for neuron in working.layers[-1].values():
        if (arrival := neuron.arrivals.get(0)) and arrival.rule:
            where = ""
            if formula and formula.rule is BINARY and neuron.target and formula.targets.size > 1:
                where = f"at y = {neuron.target.math.text}, "
            rules.append(f"{where}{arrival.name} = {arrival.rule}{mean}")
    return list(dict.fromkeys(rules))


def _batch_notes(batch: Batch) -> list[str]:
    sample, notes, size = batch.sample, [], f"{batch.size:,}"
    if batch.kind and batch.size > 1:
        notes.append(f"the batch's gradient is the {batch.kind} of its {size} samples' own ∇")
    elif batch.size > 1 and sample.has_own_loss:
        notes.append(f"the batch's loss is no plain mean or sum of its {size} samples' own L")
    elif batch.size > 1:
        notes.append(f"this sample has no loss of its own, so L is that of the batch of {size}")
    given = np.ravel(sample.batch.x[sample.sample])
    if given.shape != sample.inputs.shape or not np.allclose(given, sample.inputs, equal_nan=True):
        notes.append("the model changes the sample first, and x is what its first layer gets")
    return notes


def _factor_notes(working: NetworkWorking) -> list[str]:
    weights = [weight for neuron in working.neurons() for weight in neuron.weights.values()]
    notes = []
    masks = [layer.activation.constants.get("mask", 0) for layer in working.sample.layers]
    if any(np.any(mask > 1) for mask in map(np.asarray, masks)):
        notes.append("a mask is 0 where it drops, and scales up what it keeps")
    if any(working.sample.other_uses(weight.place) for weight in weights):
        notes.append("a shared weight adds δ × input from each other place where it is used")
    if any(np.any(penalty) for penalty in working.sample.penalties):
        notes.append("a penalty is what the loss passes straight to a weight")
    return notes
