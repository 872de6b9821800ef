"""Answer the Network tab. A run is kept only to save time: any can be made again from its recipe."""

from collections import deque

from nn.play.network.program import program_of
from nn.play.network.recipe import (
    CHOICES,
    DIGITS,
    MOST_STEPS,
    OWN_FILE,
    Changes,
    Settings,
    read_changes,
)
from nn.play.network.run import DIVERGED, Run
from nn.play.network.samples import columns_in
from nn.play.network.views import Views
from nn.play.request import Reply, Request

_KEPT_RUNS = 4  # several windows may share one Python
_TO_CATCH_UP, _TO_A_FRAME = 0.2, 0.01  # seconds


class NetworkTab:
    def __init__(self) -> None:
        self._kept: deque[Views] = deque(maxlen=_KEPT_RUNS)

    def choices(self, request: Request) -> Reply:
        """What each menu offers."""
        return {"choices": CHOICES, "digits": DIGITS, "ownFile": OWN_FILE}

    def columns(self, request: Request) -> Reply:
        """What a CSV file offers as the target."""
        return {"columns": columns_in(request.text("file"))}

    def answer(self, request: Request) -> Reply:
        """The run at its `step`, or up to `more` steps later, as many as there is time for.

        If that step is far off, the reply says only how far it has `caughtUp`: ask again.
        """
        views, changes, step = self._find(request)
        run = views.run
        run.go_to(step, changes, _TO_CATCH_UP)
        if run.step < step and not run.has_diverged:
            return {"caughtUp": run.step}
        run.go_to(
            min(step + request.whole("more", 0, MOST_STEPS), MOST_STEPS), changes, _TO_A_FRAME
        )
        reply: Reply = {"step": run.step, "ending": _ending(run), "frame": views.frame()}
        if request.flag("fixed"):
            reply["fixed"] = views.fixed()
        if request.flag("inDepth"):
            reply |= views.in_depth(_sample(request, run), request.flag("quick"))
        return reply

    def program(self, request: Request) -> Reply:
        views, changes, step = self._find(request)
        return {"program": program_of(views.run, changes, step, _sample(request, views.run))}

    def _find(self, request: Request) -> tuple[Views, Changes, int]:
        """The run that is nearest to what is asked for."""
        settings = Settings.read(request.part("settings"))
        step = request.whole("step", 0, MOST_STEPS)
        changes = read_changes(request, step)
        usable = [views for views in self._kept if views.run.leads_to(settings, changes, step)]
        if not usable:
            usable.append(Views(Run(settings)))
            self._kept.append(usable[0])
        return max(usable, key=lambda views: views.run.step), changes, step


def _sample(request: Request, run: Run) -> int:
    return request.whole("sample", 0, len(run.x) - 1)


def _ending(run: Run) -> str:
    """Why it cannot go on, if it cannot."""
    if run.has_diverged:
        return (
            f"The run has diverged: at step {run.step:,} the loss is past {DIVERGED:,.0f}. "
            "Choose a lower rate, and it starts again."
        )
    if run.step == MOST_STEPS:
        return f"The playground stops at {MOST_STEPS:,} steps. Copy as Python goes further."
    return ""
