"""What is wrong with a model, found from a backward pass that leaves no mark on it.

`autograd.diagnosis` finds what any graph can show. The checks here also know which part is the
model and which the loss, what the data is, and which of nn's layers would mend it.
"""

from dataclasses import replace

from numpy.typing import ArrayLike

import autograd as ag
from autograd.diagnosis import Finding, Findings, findings_in
from nn.data.samples import by_name, columns_of
from nn.diagnosis import (
    batch_axis,
    classes,
    dropouts,
    labels,
    layers,
    likelihood,
    own_losses,
    scales,
    targets,
    through_time,
)
from nn.diagnosis.examination import Examination
from nn.diagnosis.progress import has_learned
from nn.diagnosis.restoring import left_as_found
from nn.inspection import require_parameters
from nn.module import Module
from nn.running import LossFunction, as_array, require_model

_IN_NN = {
    "applied-twice": "nn.CrossEntropyLoss and nn.BCEWithLogitsLoss take raw scores. nn.NLLLoss goes "
    "after a LogSoftmax, and nn.BCELoss after a Sigmoid.",
}
_WITH_TENSORS = {
    "vanishing": "He's start is nn.init.kaiming_normal_(layer.weight).",
    "exploding": "See nn.init.kaiming_normal_ and nn.utils.clip_grad_norm_.",
    "dead-relu": "That is nn.LeakyReLU().",
    "saturated": "nn.init.xavier_uniform_(layer.weight) gives such weights.",
}


def diagnose(model: Module, loss_fn: LossFunction, x: ArrayLike, y: ArrayLike) -> Findings:
    """What is wrong with a model on this batch: a list that prints as prose, empty if nothing is.

    Give it 16 samples or more, or it cannot tell a dead ReLU from one that is merely off.
    """
    require_model(model)
    x = by_name("x", x, model.trained_columns.get("x"))
    y = by_name("y", y, model.trained_columns.get("y"))
    if isinstance(loss_fn, type):
        raise TypeError(
            f"{loss_fn.__name__} is a class. Make a loss of it, with {loss_fn.__name__}()."
        )
    if not as_array(x).size:
        raise ValueError("x has no samples. It needs a row for each.")
    parameters = model.named_parameters()
    with left_as_found(model, loss_fn):
        case = Examination(model, loss_fn, as_array(x), as_array(y), columns_of(x))
        if isinstance(case.loss, ag.Node) and case.loss.requires_grad:
            return _findings(case)
    require_parameters(model)
    findings = ag.diagnose(case.loss, parameters=parameters)
    if not any(parameter.requires_grad for _, parameter in parameters):
        findings[0] = replace(findings[0], repair="Call .unfreeze() on the layers that should.")
    return findings


def _findings(case: Examination) -> Findings:
    general = findings_in(case.trace, layers.still_held(case), has_learned(case))
    general[:] = [_with_nn_names(case, finding) for finding in through_time.revised(case, general)]
    kinds = {finding.kind for finding in general}
    competing = list(classes.competing_wrongly(case))
    found = [*layers.made_in_forward(case), *competing, *dropouts.misplaced(case)]
    found += batch_axis.taken_for_steps(case)
    not_logs = list(likelihood.not_log_probabilities(case, explained=bool(found)))
    found += not_logs or own_losses.slips(case)
    if "applied-twice" not in kinds:
        found += targets.out_of_reach(case) or labels.squashed_scores(case)
    # One cause gets one finding: large inputs saturate a layer, and make a start too confident.
    if unscaled := scales.large_inputs(case):
        if "saturated" in kinds:
            general[:] = [_because_of(unscaled[0], finding) for finding in general]
        else:
            found += unscaled
    elif not (competing or kinds & {"non-finite", "exploding", "exploding-in-time"}):
        found += labels.too_confident(case)
    if not any(finding.kind == "out-of-reach" for finding in found):
        found += scales.large_targets(case)
    return Findings([*general, *found] or layers.no_activation(case))


def _with_nn_names(case: Examination, finding: Finding) -> Finding:
    hints = _IN_NN if case.is_scalar else _IN_NN | _WITH_TENSORS
    return replace(finding, repair=f"{finding.repair} {hints.get(finding.kind, '')}".rstrip())


def _because_of(unscaled: Finding, finding: Finding) -> Finding:
    if finding.kind != "saturated":
        return finding
    return replace(finding, cause=f"{finding.cause} {unscaled.cause}", repair=unscaled.repair)
