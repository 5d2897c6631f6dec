import sys

import pytest

from support.networks import letter_model


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """A folder on the path, which installs a stranger's game."""
    site = tmp_path_factory.mktemp("site")
    (about := site / "favourite-1.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: favourite\nVersion: 1\n")
    (about / "entry_points.txt").write_text(
        "[longgame.games]\nfavourite = support.cards:Favourite\ntally = support.cards:Tally\n"
        "apology = support.cards:Apology\n"
    )
    return site


@pytest.fixture(scope="module", autouse=True)
def installed(site):
    sys.path.append(str(site))
    yield
    sys.path.remove(str(site))


@pytest.fixture(scope="package")
def recipes(tmp_path_factory):
    """One for each trainer, on a model that trains in seconds."""
    folder = tmp_path_factory.mktemp("recipes")
    model = letter_model(folder / "model")
    common = f"""
        game = "favourite"
        model = "{model}"
        dtype = "float32"
        max_tokens = 3
        micro_batch = 8
        evaluation_episodes = 4
        warm_start = {{episodes = 120, batch = 4, learning_rate = 0.005}}
        lora = {{rank = 16}}
        comparison = {{episodes = 0}}
    """
    rl = "steps = 12\nlearning_rate = 0.002\n"
    for name, more in {"sft": "", "grpo": rl + "groups = 2", "ppo": rl}.items():
        (folder / f"{name}.toml").write_text(f'trainer = "lm-{name}"\n{common}\n{more}')
    return {name: folder / f"{name}.toml" for name in ("sft", "grpo", "ppo")}
