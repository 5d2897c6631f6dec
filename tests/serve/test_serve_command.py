import codecs
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed

from longgame.core import UsageError
from longgame.serve.agent_registry import AgentRegistry
from longgame.serve.settings import ListedAgent, ServerSettings, read_settings, with_hosts
from support.command import longgame
from support.server import serving

STUCK = '[[agents]]\nname = "stuck"\ngame = "cards"\nspec = "py:support.served:gated"\n'


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_stops_cleanly_with_players_spectators_and_a_stuck_agent(tmp_path, number):
    with serving(tmp_path, STUCK) as server, server.gate_closed(), ThreadPoolExecutor(1) as pool:
        assert server.url.startswith("http://127.0.0.1:")
        path, players = server.match("cards", seats={"north": "stuck", "south": "remote"})
        with (
            server.watching(path) as events,
            server.socket("heist") as env,
            server.socket("cards") as waiting,
        ):
            env.reset()
            waiting.reset(opponents={"south": "stuck"})
            waiting.raw.send('{"type": "step", "data": {"move": "1"}}')
            poll = pool.submit(players["south"].request, "GET", "/view", wait=60)
            assert server.open_episodes() == 3
            server.process.send_signal(number)
            assert [event["event"] for event in events] == ["start"]
            with pytest.raises(ConnectionClosed, match="1012"):
                env.hear()
        assert poll.exception() or poll.result().status_code == 503
        assert server.process.wait(60) == 0
        assert "Traceback" not in server.log
        assert "ERROR" not in server.log


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--port=99999"], 2, "from 0 to 65,535"),
        (["--token="], 2, "8 or more"),
        (["--db=mysql://me:hunter2@127.0.0.1/x"], 2, "postgresql://USER"),
        (["--settings=nowhere.toml"], 2, "Cannot read nowhere.toml"),
        (["--db=."], 1, "Cannot open the database"),
    ],
)
def test_a_wrong_call_is_explained(tmp_path, flags, status, message):
    run = longgame("serve", "--port=0", *flags, cwd=tmp_path)
    assert (run.returncode, message in run.stderr) == (status, True), run.stderr
    assert "Traceback" not in run.stderr
    assert "hunter2" not in run.stderr


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = longgame("serve", "--port", taken.getsockname()[1])
    assert (run.returncode, "Address already in use" in run.stderr) == (1, True)


def test_help_loads_no_extra_and_a_missing_one_gives_its_install_line():
    script = (
        "import sys; from longgame.cli import main\n"
        "assert not {'fastapi', 'sqlalchemy', 'openenv', 'gymnasium'} & set(sys.modules)\n"
        "sys.modules['uvicorn'] = None; sys.argv = ['longgame', 'serve']; main()"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (
        run.stderr == "Error: This needs uvicorn. Install it with: pip install 'longgame[serve]'\n"
    )


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode(),
    ],
)
def test_settings_read_the_same_however_they_were_saved(tmp_path, encode):
    (tmp_path / "s.toml").write_bytes(encode("[limits]\nidle_seconds = 5\n" + STUCK))
    settings = read_settings(tmp_path / "s.toml")
    assert (settings.limits.idle_seconds, settings.agents[0].name) == (5, "stuck")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[limit]", "Did you mean 'limits'"),
        ("limits.idle = 3", "Did you mean 'idle_seconds'"),
        ("worker.second = 3", "Did you mean 'seconds'"),
        ("limits.open_episodes = 0", "limits.open_episodes: Input should be greater"),
        ("limits.idle_seconds = nan", "limits.idle_seconds"),
        ('hosts = ["http://arena.example"]', "without a scheme or a port"),
        ('hosts = "a.example, b.example:80"', "not 'b.example:80'"),
        ('hosts = ["*.example"]', "is a pattern"),
        ('hosts = ["\\u00e9.example"]', "xn--"),
        ("hosts = [1]", "is text"),
        ("[[agents]]\nname = 'x'", "agents.0.game"),
        ("hosts = [", "not valid TOML"),
        ("hosts = " + "9" * 5000, "not valid TOML"),
        ("\nhosts =\N{NO-BREAK SPACE}[]", r"line 2.*It reads 'hosts =\\xa0\[\]'"),
    ],
)
def test_bad_settings_are_explained(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_settings(tmp_path / "s.toml")


@pytest.mark.parametrize(
    "given",
    [
        "a.example,b.example",
        " A.example, b.example., ",
        ["a.example b.example", ""],
        ["a.example;\r\nb.example\n"],
        ["a.example", "b.example"],
    ],
)
def test_a_list_of_hosts_is_read_however_it_is_written(given):
    assert ServerSettings(hosts=given).hosts == ["a.example", "b.example"]
    assert with_hosts(ServerSettings(hosts="[::1]"), given).hosts == [
        "::1",
        "a.example",
        "b.example",
    ]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"name": "reference"}, "of that name already"),
        ({"name": "remote"}, "of that name already"),
        ({"spec": "human"}, "through the match API"),
        ({"spec": "py:nowhere:agent"}, "Cannot load"),
        ({"seats": ["cop"]}, "Unknown heist seat"),
    ],
)
def test_a_listed_agent_that_cannot_play_stops_the_start(entry, message):
    with pytest.raises(UsageError, match=message):
        AgentRegistry([ListedAgent(**{"name": "mine", "game": "heist", "spec": "random"} | entry)])
