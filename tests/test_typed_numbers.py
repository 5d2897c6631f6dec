"""Numbers and times are read as meant wherever they are typed, or refused with both readings."""

import random
from datetime import UTC, datetime

import pytest

from longgame.agents.language.settings import ServedSettings
from longgame.board.terms import read_time
from longgame.cli.arguments import json_example, json_values, key_values
from longgame.core import UsageError
from longgame.core.numbers import as_meant, readings
from longgame.serve.settings import read_settings
from longgame.train.recipe import load_recipe
from support.command import longgame

START = datetime(2030, 1, 1, tzinfo=UTC)


def test_a_number_is_among_the_readings_of_each_way_to_write_it():
    draws = random.Random(0)
    for _ in range(500):
        number = round(draws.uniform(0, 10 ** draws.randrange(8)), places := draws.randrange(5))
        for thousands, point in [("", "."), ("", ","), (",", "."), (".", ","), ("\u202f", ",")]:
            text = f"{number:,.{places}f}".translate({ord(","): thousands, ord("."): point})
            assert number in readings(text)
            if len(readings(text)) == 1:
                assert as_meant(text, float) == number


@pytest.mark.parametrize(
    ("key", "typed", "meant"),
    [
        ("max_tokens", "1,000", 1000),
        ("max_tokens", "1e3", 1000),
        ("max_tokens", "1.024", 1024),
        ("max_tokens", "\uff16\uff14", 64),
        ("temperature", "0,7", 0.7),
        ("temperature", "1.000", 1),
        ("temperature", "1,000", 1),
        ("think", "1", True),
    ],
)
def test_a_specs_setting_is_the_one_number_that_fits(key, typed, meant):
    assert getattr(ServedSettings.read(f"m,{key}={typed},retries=1")[1], key) == meant


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("max_tokens=1.000", "max_tokens: 1.000 could be 1 or 1000"),
        ("timeout=3,600", "could be 3.6 or 3600"),
        ("timeout=1.125", "could be 1.1250 or 1125"),
        ("concurrency=1,000", "less than or equal to 256"),
        ("max_tokens=1,5", "fractional part"),
    ],
)
def test_a_doubtful_setting_is_refused(setting, cause):
    with pytest.raises(UsageError, match=cause):
        ServedSettings.read(f"m,{setting}")


def test_a_recipes_changes_are_read_as_meant():
    changes = {"steps": "2.000.000", "gamma": "0,99", "seed": str(2**64 - 1), "start": "1.000"}
    read = load_recipe("loot-quick", changes)
    assert (read.steps, read.gamma, read.seed, read.start) == (2 * 10**6, 0.99, 2**64 - 1, "1.000")


@pytest.mark.parametrize(
    ("trainer", "line", "cause"),
    [
        ("loot-ppo", "steps = 60.000", "could be 60 or 60000"),
        ("loot-ppo", "first = {recipe = 'loot-quick', steps = 60.000}", "could be 60 or 60000"),
        ("loot-ppo", "steps = true", "not a switch"),
        ("lm-sft", "warm_start.episodes = '1,000'", r"could be 1000 or \[1, 0\]"),
        ("lm-sft", "warm_start.episodes = [1.000]", "could be 1 or 1000"),
        ("lm-sft", "warm_start.episodes = [true]", "not a switch"),
    ],
)
def test_a_doubtful_number_in_a_recipe_is_refused(tmp_path, trainer, line, cause):
    game = "game = 'heist'\n" * trainer.startswith("lm")
    (path := tmp_path / "a.toml").write_text(f"trainer = '{trainer}'\n{game}{line}")
    with pytest.raises(UsageError, match=cause):
        load_recipe(path)


def test_arguments_are_read_as_meant_or_refused():
    assert json_example("{\u201ca\u201d: \u22121}") == {"a": -1}
    assert json_values("reset", ["a=1.5", "b=x\u2019s"]) == {"a": 1.5, "b": "x\u2019s"}
    with pytest.raises(UsageError, match="could be 1 or 1000"):
        json_values("reset", ["a=1.000"])
    with pytest.raises(UsageError, match="not UTF-8"):
        key_values("setting", ["a=caf\udce9"])


@pytest.mark.parametrize(
    "typed", ["2030-08-29T18:30\u221205:30", "2030-08-29 18:30:00.000-05:30", "20300829T1830-0530"]
)
def test_a_time_is_read(typed):
    assert read_time(typed, START) == datetime(2030, 8, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("2030-08-29T18.30+02:00", "could be 18:30 or have a fraction of an hour"),
        ("20300829T18,30Z", "could be 18:30"),
        ("2030-08-29T18:00+05.30", "could be 05:30"),
        ("2030-08-29T18:30.45Z", "fraction of a minute"),
        ("2030-08-29T18:00+05:75", "ISO 8601"),
        ("3M", "minutes or months.* 3m .* 90d"),
    ],
)
def test_a_doubtful_time_is_refused(typed, cause):
    with pytest.raises(UsageError, match=cause):
        read_time(typed, START)


def test_a_flag_and_the_servers_settings_name_both_readings(tmp_path):

    assert "could be 3.6 or 3600" in longgame("audit", "nothing", "--seconds", "3.600").stderr
    (path := tmp_path / "server.toml").write_text("limits.idle_seconds = 3.600")
    with pytest.raises(UsageError, match=r"could be 3\.6 or 3600"):
        read_settings(path)
