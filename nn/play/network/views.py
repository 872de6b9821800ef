"""What the page shows of a run: what never changes, what each frame has, and the picture."""

import math
from dataclasses import replace

import numpy as np

import nn
from autograd.show import Finding, NumberFormat, player_data
from autograd.show.scene import Scene
from nn.inspection import inspect
from nn.play.network.recipe import Weight
from nn.play.network.run import Run
from nn.play.request import Reply
from nn.show.cards.sample import Place
from nn.show.cards.story import card_key
from nn.show.drawing import sample_pass
from nn.show.report.answers import Answers, Canvas, as_images
from nn.show.report.packing import rounded
from nn.show.report.tables import about
from nn.show.units import units_of
from nn.training.scoring import Scorer

_MOST_POINTS, _LISTED_IMAGES, _LISTED_ROWS = 300, 12, 7
_RISEN = 5  # times the first loss
_PLANE_SIDE = 40


class Views:
    def __init__(self, run: Run) -> None:
        self.run, self.x, self.y = run, run.x[:_MOST_POINTS], run.y[:_MOST_POINTS]
        self.canvas = Canvas(Answers(run.model, run.loss_fn, (run.x, run.y)), self.x, self.y)
        self.held_out = None
        if run.data.held_out:
            x, y = run.data.held_out
            self.held_out = Scorer(run.model, run.loss_fn, x, run.targets(y))

    def fixed(self) -> Reply:
        """The samples."""
        fixed = self.canvas.fixed() | {
            "size": len(self.run.x),
            "loss": self.run.loss,
            "losses": self.run.losses,
            "names": self.run.data.classes,
        }
        if table := self.run.data.table:
            fixed |= {"table": about(table), "rows": table.training_rows[:_MOST_POINTS].tolist()}
        if self.canvas.kind == "samples":
            images = [] if table else as_images(self.x[:_LISTED_IMAGES])
            fixed |= {"listed": len(images) or _LISTED_ROWS, "images": images}
        return fixed

    def frame(self) -> Reply:
        """What the model says now, its loss, and ‖δ‖ in each layer and for each sample."""
        run = self.run
        score = run.scorer.evaluate()
        curve = [*run.curve, (run.step, score.loss)]
        backward = inspect(run.model, run.loss_fn, self.x, self.y)
        at_the_output = len(self.x) * backward.dense_layers()[-1].delta  # a mean's 1/n is undone
        frame: Reply = {
            "loss": _finite(score.loss),
            "accuracy": score.accuracy,
            "curve": [(step, loss) for step, loss in curve if math.isfinite(loss)],
            "deltas": [*map(_finite, units_of(backward).deltas().values())],
            "errors": rounded(np.linalg.norm(at_the_output, axis=1)),
            **self.canvas.now(_PLANE_SIDE),
        }
        if self.held_out:
            loss, accuracy = self.held_out.evaluate()
            frame["heldOut"] = {"loss": _finite(loss), "accuracy": accuracy}
        return frame

    def in_depth(self, sample: int, quick: bool) -> Reply:
        """The diagnosis, and the backward pass of one sample. A `quick` one has nothing to guess."""
        run = self.run
        x, y = run.x[sample : sample + 1], run.y[sample : sample + 1]
        scene = nn.draw(run.model, run.loss_fn, x, y, lr=run.optimizer.lr).scene
        findings = [*self._rising_loss(), *nn.diagnose(run.model, run.loss_fn, self.x, self.y)]
        return {
            "picture": player_data(replace(scene, guesses=dict) if quick else scene),
            "weights": self._weights(scene),
            "findings": [vars(finding) for finding in findings],
        }

    def _rising_loss(self) -> list[Finding]:
        """`nn.diagnose` sees one pass, and so cannot know of this."""
        run, now = self.run, self.run.scorer.evaluate().loss
        is_edited = any(isinstance(what, Weight) for made in run.changes.values() for what in made)
        if is_edited or not run.curve or not now > _RISEN * run.curve[0][1]:
            return []
        first, last = (NumberFormat().answer(x).text for x in (run.curve[0][1], now))
        cause = f"Training has made the loss grow, from {first} to {last}: its steps overshoot."
        return [Finding("rising-loss", "the optimizer", cause, "Lower the rate.")]

    def _weights(self, scene: Scene) -> list[Reply]:
        """Those that have a row on a card, each with the key of its row."""
        run = self.run
        if card_key(0, 0) not in [card.key for card in scene.cards]:
            return []
        names = sample_pass(run.model, run.loss_fn, run.x[:1], run.y[:1], 0)
        weights: list[Reply] = []
        for k, layer in enumerate(run.layers):
            for j, i in np.ndindex(layer.out_features, layer.in_features + 1):
                parameter, index = run.find(Weight(k, j, i))
                weights.append(
                    {
                        "name": names.weight_name(Place(k, j, i)),
                        "place": Weight(k, j, i)._asdict(),
                        "value": rounded(parameter.numpy()[index]),
                        "row": f"{card_key(k, j)}_{i + 1}",
                    }
                )
        return weights


def _finite(x: float) -> float | None:
    """JSON has no NaN and no infinity."""
    return x if math.isfinite(x) else None
