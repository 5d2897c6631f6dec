"""A run's adapter merged into its base model, as a folder that any server or converter takes."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from longgame.agents.language import adapters
from longgame.agents.language.settings import LocalSettings
from longgame.core import UsageError
from longgame.core.extras import needing_extra
from longgame.core.files import expand_home, require_possible, require_writable, writing
from longgame.export.datasets import Exported

CARD = """\
# {name}

`{base}` (revision: {revision}) with a LoRA adapter merged in, trained with Longgame to play
the seat `{seat}`{game}.
The base model's licence applies. It knows only the prompts of the compact style.

```sh
longgame ladder GAME --seat {seat} --agent hf:FOLDER
longgame ladder GAME --seat {seat} --agent llm:NAME@URL,{served}
```
"""
RESULTS = """
## Results

The adapter's, before merging: unguarded and with 95% intervals, on {episodes:,} held-out seeds of
{tasks}.

| Stage | Objective | Return | Illegal moves |
|---|--:|--:|--:|
"""
ESTIMATE = "{mean:.3f} ({low:.3f} to {high:.3f})"


def write_model(
    source: object, out: Path | str, *, seat: str | None = None, progress: Any = None, **others: Any
) -> Exported:
    """`source` is a run, a checkpoint, a seat's folder, or a game, for its `trained`."""
    if others:
        raise UsageError(f"A model is exported as it is, so leave out {', '.join(others)}.")
    adapter, out = _adapter(str(source), seat), expand_home(out)
    require_possible(out)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UsageError(f"{out} is not an empty folder. Name a new one.")
    place = out.resolve()
    require_writable(place.with_name(f".{place.name}.tmp"))
    _, settings = LocalSettings.read("", adapters.stored_settings(str(adapter)))
    with needing_extra("hf"):
        from huggingface_hub import ModelCardData

        from longgame.agents.language.weights import load_merged
    merged, base, revision = load_merged(str(adapter), settings)
    is_local = Path(base).is_absolute()
    about = ModelCardData(
        base_model=None if is_local else base, library_name="transformers", tags=["longgame"]
    )
    kept = settings.model_dump(exclude_defaults=True, exclude={"quantize"})
    served = settings.model_dump(include={"style", "max_tokens", "history", "patience"})
    game, results = _about_run(adapter)
    card = CARD.format(
        name=place.name,
        base=Path(base).name if is_local else base,
        revision=revision or "unknown",
        seat=adapter.name,
        game=game,
        served=",".join(f"{key}={value}" for key, value in served.items()) + ",temperature=0",
    )
    with writing(out), TemporaryDirectory(dir=place.parent, prefix=".") as scratch:
        draft = Path(scratch, "model")
        merged.save(draft)
        adapters.store_settings(draft, kept)
        (draft / "README.md").write_bytes(f"---\n{about}\n---\n\n{card}{results}".encode())
        for weights in draft.glob("*.safetensors"):
            # The library leaves them to their owner alone, and a server is often another user.
            shutil.copymode(draft / "README.md", weights)
        draft.replace(place)
    return Exported(str(out), 1, 0, {})


def _adapter(source: str, seat: str | None) -> Path:
    require_possible(source)
    folder = expand_home(source)
    if not folder.exists() and adapters.shipped_seats(source):
        folder = adapters.SHIPPED_RUNS / source
    seats = adapters.seats_in(folder) or adapters.seats_in(folder / adapters.ADAPTER)
    if len(seats) > 1 and not seat:
        raise UsageError(f"{source} holds {' and '.join(seats)}. Choose one with --seat.")
    folder = Path(adapters.folder_for(str(folder), seat or next(iter(seats), "")))
    if not (folder / adapters.WEIGHTS).is_file():
        raise UsageError(f"{source} holds no adapter. Name a language model's run or checkpoint.")
    return folder.resolve()


def _about_run(adapter: Path) -> tuple[str, str]:
    """Its game, and any comparison of this very adapter. A copied adapter has neither."""
    is_last, game, results = adapter.parent.name == adapters.ADAPTER, "", ""
    run = adapter.parent.parent if is_last else adapter.parent.parent.parent
    with suppress(OSError, ValueError, LookupError, TypeError):
        facts = json.loads((run / "run.json").read_bytes())
        game = f" of `{facts['game']}` (rules version {facts['rules_version']})"
        if options := facts["settings"]["options"]:
            game += f" with `{json.dumps(options)}`"
        comparison = json.loads((run / "comparison.json").read_bytes())
        if is_last and comparison["seat"] == adapter.name:
            first, *_ = rows = comparison["rows"]
            head = RESULTS.format(episodes=first["episodes"], tasks=", ".join(first["tasks"]))
            results = head + "".join(
                f"| {row['stage']} {row['decoding'] or ''} | {ESTIMATE.format(**row['objective'])} "
                f"| {ESTIMATE.format(**row['return'])} | {row['illegal_rate']:.1%} |\n"
                for row in rows
            )
    return game, results
