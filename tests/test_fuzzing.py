"""Our own parsers, on mutated good input. `--hypothesis-profile long` runs them at length."""

import json
from contextlib import suppress
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import longgame
from longgame.agents import make_agent
from longgame.agents.language.adapters import folder_for
from longgame.agents.language.replies import move_in
from longgame.agents.language.settings import LocalSettings, ServedSettings, read_address
from longgame.core import LonggameError
from longgame.core.files import require_writable
from longgame.evaluate import play, replay
from longgame.games import game_class, game_names
from longgame.loot_learning.formats.archive import read_archive
from longgame.loot_learning.formats.sources import open_source
from longgame.match.record import episode_bytes
from longgame.research.plan import read_plan
from longgame.serve.settings import read_settings
from longgame.train.recipe import load_recipe
from support.command import TESTS
from support.entries import CONFIG, WEIGHTS, joined_weights, members, split_weights, zipped
from support.studies import SMOKE_ONLY

AWKWARD = ["", "\0", "-1", "1e999", "nan", "9" * 5000, "²", "\ud800", "[" * 2000, "~nobody/x", "%s"]
pieces = st.sampled_from([*AWKWARD, *",;:=@./\\\"'{}[] \n"]) | st.text(max_size=4)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(AWKWARD)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(pieces, inner, max_size=3)
)


@st.composite
def mutated(draw, texts):
    text = draw(st.sampled_from(texts))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(pieces) + text[start + draw(st.integers(0, 6)) :]
    return text


@st.composite
def edited(draw, data):
    """JSON data with one value, at any depth, replaced or removed."""
    if not (isinstance(data, dict | list) and data) or draw(st.integers(0, 9)) == 0:
        return draw(values)
    data = data.copy()
    key = draw(st.sampled_from([*data] if isinstance(data, dict) else range(len(data))))
    if draw(st.integers(0, 9)) == 0:
        del data[key]
    else:
        data[key] = draw(edited(data[key]))
    return data


@pytest.fixture(scope="module", params=game_names())
def positions(request):
    """A game, and each state of an episode with the seat and the move that followed."""
    game = longgame.make(request.param)
    task = [*game.tasks][-1]
    state, found = game.start(task, 1), []
    for turn in play(game, task=task, seed=1).turns:
        found.append((state, turn.seat, turn.move))
        state = game.step(state, turn.seat, turn.move).state
    return game, found


@given(data=st.data())
def test_any_move_or_reply_is_played_or_explained(positions, data):
    game, found = positions
    state, seat, move = found[data.draw(st.integers(0, len(found) - 1))]
    typed = game.action_json(game.read(move))
    replies = [f"<think>so</think>\n**Move:** `{move}`", f"```json\n{json.dumps(typed)}\n```"]
    given = data.draw(
        mutated([move]) | edited(typed) | mutated(replies).map(lambda r: move_in(r, game))
    )
    step = game.step(state, seat, given)
    assert step.error is None or 0 < len(step.error) < 1000
    json.dumps(game.view_json(game.view(step.state, seat)), allow_nan=False)


SPECS = ["guarded:reference", "entry:x.zip", "search:x,rollouts=8", "py:support.agents:walker"]


@given(mutated(SPECS))
def test_any_spec_gives_an_agent_or_a_reason(loot, spec):
    with suppress(LonggameError):
        assert make_agent(spec, loot).decide


@given(mutated(["m:8b@http://127.0.0.1:9/v1,temperature=0.5,top_p=1", "a/b,dtype=float32"]))
def test_any_models_spec_is_read_or_refused(argument):
    """Only read, since making the agent would call whatever address the mutation gave."""
    with suppress(LonggameError):
        assert LocalSettings.read(argument)[1].reply_tokens > 0
    with suppress(LonggameError):
        assert read_address(ServedSettings.read(argument)[0])[1].lower().startswith("http")


@pytest.fixture(scope="module")
def archive():
    found = members()
    return json.loads(found[CONFIG]), *split_weights(found[WEIGHTS])


@given(data=st.data())
def test_any_config_or_tensor_header_opens_or_names_its_rule(archive, data):
    config, header, body = archive
    config, header = data.draw(
        st.tuples(edited(config), st.just(header)) | st.tuples(st.just(config), edited(header))
    )
    try:
        read_archive(zipped({CONFIG: json.dumps(config), WEIGHTS: joined_weights(header, body)}))
    except LonggameError as error:
        rule = error.rule
    else:
        rule = 22
    assert 10 <= rule <= 22


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzed") / "file"


@cache
def played_today(name):
    return episode_bytes(play(game_class(name)(), "random", seed=3)).decode()


@pytest.mark.parametrize("name", game_names())
@given(data=st.data())
def test_any_edit_of_a_record_replays_or_is_refused(name, file, data):
    stored = [path.read_text() for path in (TESTS / "formats").glob(f"episode-v1-{name}.jsonl")]
    lines = data.draw(st.sampled_from([*stored, played_today(name)])).splitlines()
    at = data.draw(st.sampled_from([0, -1]) | st.integers(0, len(lines) - 1))
    lines[at] = json.dumps(data.draw(edited(json.loads(lines[at]))))
    file.write_text("\n".join(lines))
    with suppress(LonggameError):
        result = replay(file)
        is_older = result.episode.rules_version < game_class(name).rules_version
        assert result.verified or result.problem or is_older


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (
            load_recipe,
            'trainer = "loot-ppo"\nsteps = 1e6\n[first]\nrecipe = "loot-quick"\nseed = 2',
        ),
        (load_recipe, 'trainer = "lm-grpo"\ngame = "heist"\ntasks = ["a"]\n[options]\nx = 1'),
        (read_plan, SMOKE_ONLY),
        (read_settings, 'hosts = ["a.b"]\n[limits]\nidle_seconds = 5\n[[agents]]\nname = "x"'),
    ],
    ids=["loot recipe", "model recipe", "plan", "server settings"],
)
@given(data=st.data())
def test_any_settings_file_is_read_or_refused(read, text, file, data):
    file.write_bytes(data.draw(mutated([text])).encode(errors="surrogatepass"))
    with suppress(LonggameError):
        assert read(file)


@pytest.mark.parametrize("name", ["9" * 300, "a\0b"], ids=["long", "null"])
@pytest.mark.parametrize(
    "read",
    [
        load_recipe,
        read_plan,
        read_settings,
        replay,
        open_source,
        require_writable,
        pytest.param(lambda name: folder_for(name, "crew"), id="adapter"),
    ],
)
def test_a_name_that_no_file_could_have_is_refused(read, name):
    with pytest.raises(LonggameError, match=r"too long to name a file|No file can have"):
        read(name)


@pytest.mark.parametrize("kind", ["hf", "entry", "search"])
def test_a_home_folder_of_nobody_is_a_file_that_is_not_there(kind, loot):
    with pytest.raises(LonggameError, match=r"not a folder|no such file"):
        make_agent(f"{kind}:~nobody-at-all/x", loot)
