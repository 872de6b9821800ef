"""The frames of the windows view: each window gives its output, and then each takes its δ back."""

from collections.abc import Callable

import numpy as np

from autograd.inspection.arithmetic import Equation, Number, Sheet, Words, printed
from autograd.inspection.notation import shortened
from autograd.show import NumberFormat, Options, scene
from autograd.show.scene import Frame, Scene
from nn.show.window_view.boards import Board, laid_out
from nn.show.window_view.sliding import Place, Sliding

_MOST_COLUMNS = 13  # with more, the filter goes under z
_FORWARD = {
    "conv2d": "z = Σ W × window",
    "max_pool2d": "z: the largest of each window",
    "avg_pool2d": "z: the mean of each window",
}
_BACKWARD = {
    "conv2d": "each δ adds δ × W into its window of δx, and δ × its window of x into ∇W",
    "max_pool2d": "each δ goes to the largest of its window, and in a tie to the first",
    "avg_pool2d": "each δ is shared evenly over its window",
}


class WindowStory:
    """Builds the `scene` of a convolution or a pooling."""

    def __init__(self, sliding: Sliding, pen: NumberFormat, options: Options, about: str) -> None:
        self.sliding, self.sheet = sliding, Sheet(pen.digits, pen.blanks)
        self.steps: list[tuple[Words, list[str]]] = []
        back = sliding.z.size + 1
        with_bias = " + b" if sliding.bias is not None else ""
        self.x = Board("x", "x", sliding.x.shape, 0, scene.CONSTANT)
        self.w = Board("w", "W", sliding.size, 0, scene.LEAF)
        self.z = Board("z", _FORWARD[sliding.kind] + with_bias, sliding.z.shape, 0)
        self.dx = Board("dx", "δx = ∂L/∂x", sliding.x.shape, back, is_delta=True)
        self.dw = Board("dw", "∇W = ∂L/∂W", sliding.size, back, is_delta=True)
        self.dz = Board("dz", "δ = ∂L/∂z", sliding.z.shape, back, is_delta=True)
        self.bias = None if sliding.bias is None else self.sheet.number(sliding.bias)
        self._fill_in(back)
        self._forward()
        self._backward()

        if self.bias:
            self.w.heading = f"W, and b = {self.bias.math.text}"
        title = f"Backward pass of {shortened(sliding.title, 56)}, window by window"
        picture = Scene(
            title, [] if pen.blanks else [_BACKWARD[sliding.kind]], notes=self._notes(about)
        )
        picture.cards = laid_out(self._arranged(options.direction))
        picture.frames = [Frame(printed(caption), tuple(active)) for caption, active in self.steps]
        picture.still, picture.backward_from = len(picture.frames) - 1, back
        self.scene = options.apply(picture)

    def _arranged(self, direction: str | None) -> list[list[list[Board]]]:
        """The forward pass, and beside each of its boards that board's δ."""
        passes = [(self.x, self.w, self.z), (self.dx, self.dw, self.dz)]
        if self.sliding.filter is None:
            rows = [[[x], [z]] for x, _, z in passes]
        elif direction is None and sum(board.shape[1] for board in passes[0]) > _MOST_COLUMNS:
            rows = [[[x], [z, w]] for x, w, z in passes]
        else:
            rows = [[[x], [w], [z]] for x, w, z in passes]
        return [list(pair) for pair in zip(*rows, strict=True)] if direction == "down" else rows

    def _notes(self, about: str) -> list[str]:
        """Which part of the layer this is, where that is not all of it."""
        sliding, parts = self.sliding, [about] if about else []
        if sliding.maps > 1:
            share = "" if sliding.filter is None else ", and its share of δx"
            parts.append(f"map {sliding.map} of {sliding.maps}{share}")
        if sliding.others is not None:
            parts.append(
                f"input channel {sliding.channel} of {sliding.channels}; z also has the rest"
            )
        return [" · ".join(parts)] if parts else []

    def _fill_in(self, back: int) -> None:
        sliding, zero = self.sliding, self.sheet.answer(0.0)
        for row, column in np.ndindex(sliding.x.shape):
            self.x.numbers[row, column][0] = self.sheet.number(sliding.x[row, column])
            if sliding.unpadded((row, column)) is None:
                self.x.padding.add((row, column))
            else:
                self.dx.numbers[row, column][back] = zero
        if sliding.filter is not None:
            for offset in sliding.window((0, 0)):
                self.w.numbers[offset][0] = self.sheet.number(sliding.filter[offset])
                self.dw.numbers[offset][back] = zero
        for place in sliding.places():
            self.dz.numbers[place][back] = self.sheet.number(sliding.delta[place])

    def _forward(self) -> None:
        rows, columns = self.sliding.size
        self.steps.append(([f"A window of {rows}×{columns} slides over x."], []))
        for place in self.sliding.places():
            window = self.sliding.window(place)
            z = self.z.numbers[place][len(self.steps)] = self.sheet.number(self.sliding.z[place])
            active = [
                self.z.cell(place),
                *map(self.x.cell, window.values()),
                *map(self.w.cell, self.w.numbers),
            ]
            caption: Words = [f"Forward: z{list(place)} = ", self._output(place, z)]
            if self.sliding.others is not None:
                caption.append(", where the last term is from the other channels")
            self.steps.append((caption, active))

    def _output(self, place: Place, z: Number) -> Equation:
        window = self.sliding.window(place)
        xs = [self.x.latest(at) for at in window.values()]
        if self.sliding.kind == "max_pool2d":
            inside = [self.x.latest(at) for at in window.values() if at not in self.x.padding]
            return self.sheet.equation(
                f"max({_slots(len(inside), ', ')})", inside, lambda *xs: np.max(xs), z
            )
        if self.sliding.kind == "avg_pool2d":
            mean = f"({_slots(len(xs), ' + ')})/{len(xs)}"
            return self.sheet.equation(mean, xs, lambda *xs: sum(xs) / len(xs), z)
        factors = [
            n for offset, x in zip(window, xs, strict=True) for n in (self.w.latest(offset), x)
        ]
        rest = [self.bias] if self.bias else []
        if self.sliding.others is not None:
            rest.append(self.sheet.number(self.sliding.others[place]))

        def redo(*numbers: float) -> float:
            count = len(factors)
            return float(np.dot(numbers[:count:2], numbers[1:count:2])) + sum(numbers[count:])

        template = " + ".join(["{}·{}"] * len(xs) + ["{}"] * len(rest))
        return self.sheet.equation(template, factors + rest, redo, z)

    def _backward(self) -> None:
        cells = [self.dz.cell(place) for place in self.sliding.places()]
        self.steps.append((["The backward pass brings a δ to each z. The sums start at 0."], cells))
        for place in self.sliding.places():
            delta, active = self.dz.latest(place), [self.dz.cell(place)]
            caption: Words = [f"δ{list(place)} = ", delta]
            if delta.value == 0:
                caption.append(", so its window gets nothing")
            elif self.sliding.filter is None:
                caption += self._pooled_back(place, delta, active)
            else:
                caption += self._filtered_back(place, delta, active)
            self.steps.append(([*caption, "."], active))

    def _pooled_back(self, place: Place, delta: Number, active: list[str]) -> Words:
        window = list(self.sliding.window(place).values())
        if self.sliding.kind == "max_pool2d":
            winner = window[int(np.argmax([self.sliding.x[at] for at in window]))]
            active += [self.dx.cell(winner), self.x.cell(winner)]
            gain = self._gain(self.dx, winner, "{}", [delta], lambda d: d)
            return [" goes to the largest of its window: ", *self._worked(self.dx, winner, gain)]
        inside = [at for at in window if at not in self.x.padding]
        active += map(self.dx.cell, inside)
        count = len(window)
        gains = [
            self._gain(self.dx, at, f"{{}}/{count}", [delta], lambda d: d / count) for at in inside
        ]
        return [" is shared over its window, as in ", *self._worked(self.dx, inside[0], gains[0])]

    def _filtered_back(self, place: Place, delta: Number, active: list[str]) -> Words:
        window = self.sliding.window(place)
        inside = {offset: at for offset, at in window.items() if at not in self.x.padding}
        active += [*map(self.dx.cell, inside.values()), *map(self.dw.cell, window)]
        active += [self.x.cell(at) for at in window.values()]
        if not inside:
            return [" has only padding in its window"]
        # The example is where the pixel is largest, since one of 0 adds nothing to ∇W.
        example = max(inside, key=lambda offset: abs(self.sliding.x[inside[offset]]))
        caption: Words = []
        for offset, at in inside.items():
            to_x = self._gain(self.dx, at, "{}·{}", [delta, self.w.latest(offset)], np.multiply)
            to_w = self._gain(self.dw, offset, "{}·{}", [delta, self.x.latest(at)], np.multiply)
            if offset == example:
                caption += [". Its window gains δ·W, as in ", *self._worked(self.dx, at, to_x)]
                caption += [". The filter gains δ·x, as in ", *self._worked(self.dw, offset, to_w)]
        return caption

    def _gain(
        self,
        board: Board,
        place: Place,
        template: str,
        factors: list[Number],
        redo: Callable[..., float],
    ) -> Callable[[], Equation]:
        """Add to a running sum. What it returns states that line, if a caption is to show it."""
        before = board.latest(place)
        after = self.sheet.answer(before.value + redo(*(x.value for x in factors)))
        board.numbers[place][len(self.steps)] = after
        operands = [before, *factors]
        return lambda: self.sheet.equation(
            f"{{}} + {template}", operands, lambda old, *xs: old + redo(*xs), after
        )

    def _worked(self, board: Board, place: Place, gain: Callable[[], Equation]) -> Words:
        name = (
            f"δx{list(self.sliding.unpadded(place) or ())}"
            if board is self.dx
            else f"∇W{list(place)}"
        )
        return [f"{name} = ", gain()]


def _slots(count: int, separator: str) -> str:
    return separator.join(["{}"] * count)
