"""A run's figures in TensorBoard or Weights & Biases. The summary stays the record of the run."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

from longgame.core import UsageError
from longgame.core.errors import require_known
from longgame.core.extras import needing_extra
from longgame.train.recipe import flatten

SUFFIX = ".longgame"

Line = Mapping[str, Any]
Write = Callable[[dict[str, float], int], None]


class Trackers(ExitStack):
    def __init__(self, names: Iterable[str] = ()) -> None:
        """It refuses a wrong name or a missing package, and writes nothing until `start`."""
        super().__init__()
        self._names, self._writers = dict.fromkeys(names), list[Write]()
        for name in self._names:
            require_known("tracker", name, OPENERS)
            # W&B reads this as it is imported.
            os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
            with needing_extra(name):
                import_module(name)

    def start(self, folder: Path, settings: Line, lines: Iterable[Line]) -> None:
        """Each gets the run from its beginning, so that a resumed run doubles no step."""
        self._writers = [OPENERS[name](self, folder, settings) for name in self._names]
        for line in lines:
            self.log(line)

    def log(self, line: Line) -> None:
        # A step's many episodes are in its means.
        for write in self._writers if line["kind"] != "episode" else ():
            write(dict(_scalars(line)), line["step"])


def _scalars(line: Line) -> Iterator[tuple[str, float]]:
    group = "/".join(line[key] for key in ("kind", "seat") if key in line)
    for name, value in flatten(line).items():
        if name != "step" and isinstance(value, int | float):
            yield f"{group}/{name}", value


def _tensorboard(stack: ExitStack, folder: Path, settings: Line) -> Write:
    from torch.utils.tensorboard import SummaryWriter

    for earlier in folder.glob(f"tensorboard/events.out.tfevents.*{SUFFIX}"):
        earlier.unlink()
    writer: Any = SummaryWriter
    writer = stack.enter_context(writer(folder / "tensorboard", filename_suffix=SUFFIX))

    def write(scalars: dict[str, float], step: int) -> None:
        for name, value in scalars.items():
            writer.add_scalar(name, value, step)

    return write


def _wandb(stack: ExitStack, folder: Path, settings: Line) -> Write:
    import wandb

    name = "/".join(folder.resolve().parts[-2:])
    try:
        run = wandb.init(
            project=os.environ.get("WANDB_PROJECT", "longgame"),
            name=os.environ.get("WANDB_NAME", name),
            dir=folder,
            config=dict(settings),
            reinit="create_new",
            # Its metadata holds the command line, and so any secret header.
            settings=wandb.Settings(x_disable_meta=True, console="off", quiet=True),
        )
    except wandb.Error as error:
        raise UsageError(f"W&B cannot start: {error} Or set WANDB_MODE=offline.") from None
    stack.push(lambda failure, *_: run.finish(exit_code=int(bool(failure))))
    return run.log


OPENERS = {"tensorboard": _tensorboard, "wandb": _wandb}
