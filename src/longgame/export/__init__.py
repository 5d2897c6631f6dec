"""What other tools can use, made of what was played here.

export("heist", format="sft", out="heist.jsonl", agent="reference", episodes=100).count
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from longgame.core.errors import require_known
from longgame.export.datasets import Exported, write_dataset
from longgame.export.examples import dpo, sft
from longgame.export.model import write_model

__all__ = ["Exported", "export"]


def _write_pairs(
    source: object,
    out: Path | str,
    *,
    seconds: float | None = None,
    rollouts: int | None = None,
    **settings: Any,
) -> Exported:
    return write_dataset(dpo(seconds, rollouts), source, out, **settings)


FORMATS: dict[str, Callable[..., Exported]] = {
    "sft": partial(write_dataset, sft()),
    "dpo": _write_pairs,
    "model": write_model,
}
"""Each takes the source, where to write, `progress`, and those settings that the user gave."""


def export(source: object, *, format: str, out: Path | str, **settings: Any) -> Exported:
    """Write `source` to `out`, as `sft`, `dpo` or `model`.

    The settings are the flags of `longgame export`, with `tasks` for `--task`, and other seats as
    `opponents={SEAT: SPEC}`.
    """
    require_known("format", format, FORMATS)
    return FORMATS[format](source, out, **settings)
