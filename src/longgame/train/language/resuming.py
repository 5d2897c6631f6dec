"""All that a run needs to go on, in one file."""

from collections import defaultdict
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from longgame.core.files import write_atomically
from longgame.train.folder import RunError, RunFolder
from longgame.train.language.run import Run

Saved = dict[str, dict[str, torch.Tensor]]
"""Tensors by part, and then by name."""


def write_state(run: Run) -> None:
    run.adapters[run.phase.seat] = run.policy.adapter()
    parts: dict[str, Any] = {
        "run": {"step": torch.tensor(run.step)},
        "head": run.head.state_dict() if run.head else {},
        **{f"adapter {seat}": adapter for seat, adapter in run.adapters.items()},
        **{f"reference {seat}": adapter for seat, adapter in run.references.items()},
        **{f"moments {i}": each for i, each in run.optimiser.state_dict()["state"].items()},
    }
    tensors = {
        f"{part}/{name}": tensor.to("cpu", copy=True)
        for part, named in parts.items()
        for name, tensor in named.items()
    }
    write_atomically(run.log.folder.resumable, save(tensors))


def read_state(run: Run, folder: RunFolder) -> Saved | None:
    """Put back the step and the adapters. The rest is for `restore_phase`."""
    if not folder.can_resume():
        return None
    saved: Saved = defaultdict(dict)
    try:
        for key, tensor in load_file(folder.resumable).items():
            part, _, name = key.rpartition("/")
            saved[part][name] = tensor
        if any(saved[f"adapter {s}"].keys() != own.keys() for s, own in run.adapters.items()):
            raise KeyError
        run.step = int(saved["run"]["step"])
    except (SafetensorError, KeyError):
        raise RunError(f"{folder.resumable} is damaged, or another run's.") from None
    run.adapters = {seat: saved[f"adapter {seat}"] for seat in run.plan.seats}
    run.references = {s: saved[f"reference {s}"] for s in run.plan.seats if saved[f"reference {s}"]}
    return saved


def restore_phase(run: Run, saved: Saved) -> None:
    moments = {
        int(part.split()[1]): each for part, each in saved.items() if part.startswith("moments")
    }
    run.optimiser.load_state_dict(run.optimiser.state_dict() | {"state": moments})
    if run.head:
        run.head.load_state_dict(saved["head"])
