"""Reading the arguments that several commands share."""

import json
import re
from collections.abc import Iterable

import longgame
from longgame.core import AnyGame, AnyPlayable, UsageError
from longgame.core.errors import quote
from longgame.core.lookalikes import fold_json
from longgame.core.numbers import as_meant
from longgame.core.text import float_unless_grouped, require_unicode
from longgame.envs import is_external, load

# A spec can hold `=` too, but only after a colon.
_SEAT_AND_SPEC = re.compile(r"([\w-]+)=(.*)", re.DOTALL)


def make_game(name: str, settings: list[str] | None) -> AnyGame:
    return longgame.make(name, **key_values("option", settings or []))


def load_env(
    name: str,
    options: list[str] | None,
    reset: list[str] | None,
    header: list[str] | None,
    **more: object,
) -> AnyPlayable:
    # A game reads its options from text, and an environment's constructor cannot.
    read = json_values if is_external(name) else key_values
    resets = json_values("reset argument", reset or [])
    return load(
        name,
        options=read("option", options or []),
        reset=resets,
        headers=headers(header or []),
        **more,
    )


def key_values(kind: str, settings: list[str]) -> dict[str, str]:
    pairs = []
    for setting in settings:
        require_unicode(f"The {kind} {quote(setting)}", setting)
        key, equals, value = setting.partition("=")
        if not equals:
            raise UsageError(f"Give each {kind} as KEY=VALUE, not {quote(setting)}.")
        pairs.append((key.strip(), value.strip()))
    return _each_once(kind, pairs)


def json_values(kind: str, settings: list[str]) -> dict[str, object]:
    """Each value is read as JSON if it is JSON, and is otherwise text."""
    values: dict[str, object] = {}
    for key, text in key_values(kind, settings).items():
        try:
            values[key] = _read_json(text)
        except UsageError as error:
            raise UsageError(f"In the {kind} {quote(key)}: {error}") from None
        except (ValueError, RecursionError):
            values[key] = text
    return values


def _read_json(text: str) -> object:
    value = json.loads(fold_json(text))
    is_doubtful = isinstance(value, float) and isinstance(float_unless_grouped(text), str)
    return as_meant(text, float) if is_doubtful else value


def json_example(text: str) -> object:
    require_unicode("An example action", text)
    try:
        return json.loads(fold_json(text))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"An example action is JSON, and {quote(text)} is not: {error}.") from None


def headers(given: list[str]) -> dict[str, str]:
    parts = [header.partition(":") for header in given]
    if not all(name.strip() and colon for name, colon, _ in parts):
        # It may hold a secret, so it is not shown.
        raise UsageError("Give each header as 'NAME: VALUE'.")
    return {name.strip(): value.strip() for name, _, value in parts}


def task_ids(given: list[str] | None, game: AnyPlayable) -> list[str]:
    usual = game.chosen_tasks(None)
    return [task for name in given or ["all"] for task in (usual if name == "all" else [name])]


def split_specs(given: list[str]) -> tuple[list[str], dict[str, str]]:
    """The plain specs, and those of the form SEAT=SPEC."""
    for spec in given:
        require_unicode("An agent spec", spec)
    matches = [_SEAT_AND_SPEC.fullmatch(spec) for spec in given]
    plain = [spec for spec, match in zip(given, matches, strict=True) if not match]
    return plain, _each_once("seat", ((match[1], match[2]) for match in matches if match))


def specs_by_seat(given: list[str] | None, first_seat: str) -> dict[str, str]:
    """A plain spec takes the first seat. If nobody is named at all, a person does."""
    plain, seated = split_specs(given or ["human"])
    return _each_once("seat", [*((first_seat, spec) for spec in plain), *seated.items()])


def _each_once(kind: str, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    found: dict[str, str] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise UsageError(
                f"The {kind} {quote(key)} is given twice: {quote(found[key])} and {quote(value)}."
            )
    return found
