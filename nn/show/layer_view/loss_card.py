"""The card of the loss, which for a classifier of images has a row for each class."""

from autograd.show.scene import FAINT, INK, Card, Grid, Line, Span
from nn.show.layer_view.cards import Cards
from nn.show.layer_view.loss import ClassTable
from nn.show.layer_view.rows import (
    SIZE,
    Rows,
    lines,
    table,
)

_WIDTH = 220


def loss_card(cards: Cards, loss: Card, backward_from: int, in_rows: bool) -> Card:
    """It keeps the rows that it has, which are its title and its value."""
    for row in loss.rows:
        row.size = SIZE
    computed, reduction = cards.events[cards.loss].computed, cards.loss_rule.reduction
    rows = lines(Span(reduction, FAINT), _WIDTH, computed) if reduction else []
    if cards.has_table:
        loss.rows = _class_rows(cards, loss.rows + rows, computed, backward_from)
        return loss
    rows += cards.rule_rows(cards.loss, 2 * _WIDTH if in_rows else 0)
    loss.split = len(loss.rows) if in_rows and rows else None
    loss.rows += rows
    return loss


def _class_rows(cards: Cards, loss: Rows, computed: int, backward_from: int) -> Rows:
    """The last layer's name, the classes, the loss, and then what flows back."""
    scores, rows = cards.scores, list[Line | Grid]()
    activated = scores is not None and bool(scores.units[-1].activation)
    most = 3 if cards.figures.are_crowded else 10
    classes = ClassTable(cards.loss_rule, cards.style.sample, cards.pen, activated, most)

    def add(text: str, since: int, bold: bool = False) -> None:
        if text:
            rows.extend(lines(Span(text, INK if bold else FAINT, bold), _WIDTH, since))

    if scores:
        add(", ".join(unit.brief_title for unit in scores.units), 0, bold=True)
    if len(classes.classes) < len(classes.targets):
        add(f"{len(classes.classes)} of {len(classes.targets):,} classes", 0)
    columns = 2 if cards.style.options.forward_only else None
    rows += [table([row[:columns] for row in classes.cells()], computed), *loss]
    add(classes.loss.text if classes.loss else "", computed)
    if cards.loss_rule.form and not cards.pen.blanks:
        add(f"{classes.arriving} = {cards.loss_rule.text}", backward_from)
    if scores:
        add(cards.slope(scores), backward_from)
        rows += cards.norm_rows(scores) + cards.rule_rows(scores, _WIDTH)
    return rows
