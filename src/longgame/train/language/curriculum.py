"""Which tasks are open. It is worked out from the run's log, so a resumed run agrees."""

from collections import deque
from collections.abc import Iterable, Sequence
from statistics import fmean

from longgame.core import Stream
from longgame.train.folder import EPISODE, PROMOTION, Line
from longgame.train.language.settings import Curriculum


class CurriculumState:
    """One seat's way through the tasks."""

    def __init__(
        self, settings: Curriculum, tasks: Sequence[str], lines: Iterable[Line] = ()
    ) -> None:
        self._settings, self._tasks = settings, tasks
        self.open = list(tasks[:1] if settings.promote else tasks)
        self._returns: deque[float] = deque(maxlen=settings.window)
        for line in lines:
            self.note(line)

    def note(self, line: Line) -> None:
        if line["kind"] == EPISODE and line["task"] == self.open[-1]:
            self._returns.append(line["return"])
        elif line["kind"] == PROMOTION:
            self.open.append(line["to"])
            self._returns.clear()

    def draw(self, stream: Stream) -> str:
        if not self._settings.promote:
            return stream.choice(self.open)
        goes_back = len(self.open) > 1 and stream.random() < self._settings.review
        return stream.choice(self.open[:-1]) if goes_back else self.open[-1]

    def promotion(self) -> Line | None:
        """The one that has been earned, if any."""
        if len(self.open) == len(self._tasks) or len(self._returns) < self._settings.window:
            return None
        if (mean := fmean(self._returns)) < self._settings.threshold:
            return None
        return {"task": self.open[-1], "to": self._tasks[len(self.open)], "return": mean}
