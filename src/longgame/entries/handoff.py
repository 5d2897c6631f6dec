"""The steps by which a person uploads an entry. They are only ever printed."""

import shlex
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class UploadStep:
    command: str
    purpose: str
    decision: str | None = None
    """What the person must decide for themselves here."""


def upload_steps(archive: Path, task: str) -> list[UploadStep]:
    task, file = shlex.quote(task), shlex.quote(str(archive.absolute()))
    return [
        UploadStep(
            "taskmarket address",
            "Show the wallet that the entry will be sent from.",
            "whether to make or use a wallet, and which",
        ),
        UploadStep(
            "taskmarket legal status",
            "Show whether the terms have been accepted.",
            "whether to accept the terms",
        ),
        UploadStep(
            f"taskmarket task get {task}",
            "Read the task's rules, deadline and fees.",
            "whether to pay any proof fee",
        ),
        UploadStep(f"taskmarket task submit {task} --file {file} --role final", "Upload it."),
        UploadStep("taskmarket task my-submissions", "See that it has arrived."),
    ]
