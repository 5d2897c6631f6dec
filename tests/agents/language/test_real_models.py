import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean

import pytest
import torch
import transformers
from peft import LoraConfig, get_peft_model

import longgame
from longgame.agents import make_agent
from longgame.agents.language import cpu
from longgame.agents.language.models import Prompt, Reply, TooLong
from longgame.core import Sitting, UsageError, held_out_seeds
from longgame.evaluate import ladder, play, replay
from longgame.games import game_names
from longgame.match import Match
from support.models import SMALL_MODEL
from support.networks import KINDS, tiny_model

BRIEFLY = "style=compact,max_tokens=6,patience=2"


@pytest.fixture(scope="module")
def server(small_model, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    log = tmp_path_factory.mktemp("server") / "log"
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        small_model,
        "--dtype=float32",
    ]
    with (
        log.open("w") as output,
        subprocess.Popen(
            [*command, "--host=127.0.0.1", f"--port={port}"],
            stdout=output,
            stderr=output,
            env=os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1", "OMP_NUM_THREADS": "1"},
        ) as process,
    ):
        try:
            while not _is_listening(port):
                assert process.poll() is None, log.read_text()
                time.sleep(0.2)
            yield f"llm:{small_model}@http://127.0.0.1:{port}"
        finally:
            process.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def local(small_model, heist):
    """Holding a player keeps its weights loaded."""
    spec = f"hf:{SMALL_MODEL},dtype=float32"
    held = make_agent(spec, heist)
    yield spec
    del held


@pytest.mark.parametrize("name", game_names())
def test_a_real_model_plays_each_game_alike_in_process_and_on_a_real_server(
    name, local, server, tmp_path
):
    game, said = longgame.make(name), []
    for spec in (local, server):
        episode = play(game, f"{spec},{BRIEFLY},temperature=0", seed=3, record=tmp_path / "e.jsonl")
        assert episode.outcome is not None
        assert replay(tmp_path / "e.jsonl").verified
        traces = [turn.trace for turn in episode.turns if turn.trace and turn.trace.prompt]
        said.append([(trace.prompt, trace.raw, trace.prompt_tokens) for trace in traces])
    assert said[0] == said[1]
    assert all(raw and tokens > 30 for _, raw, tokens in said[0])
    assert len(said[0]) >= 2


def test_two_local_models_meet_in_a_ladder(local, negotiation):
    spec = f"{local},{BRIEFLY}"
    ranked = ladder(
        negotiation, spec, tasks=["simple_saas"], episodes=2, opponents={"client": spec}
    )
    assert list(ranked.rows[0].models) == ["vendor", "client"]


@pytest.mark.parametrize(
    ("name", "options", "most"),
    [("heist", {}, 500), ("negotiation", {}, 650), ("ad-fraud", {"solo": True}, 500)],
)
def test_a_whole_easy_episode_is_about_500_tokens_in_the_compact_style(name, options, most, local):
    game, counts = longgame.make(name, **options), []
    model, seat = make_agent(local, game).model, game.seats[0]
    for seed in held_out_seeds(0, 20):
        episode, messages, previous = play(game, seed=seed), [], None
        match = Match(game, episode.task, seed)
        for turn in episode.turns:
            if turn.seat == seat:
                view = match.view(seat)
                messages.append({"role": "user", "content": game.condense(view, previous)})
                messages.append({"role": "assistant", "content": turn.move})
                previous = view
            match.state = game.step(match.state, turn.seat, turn.move).state
        counts.append(len(model.format.prompt(messages)) if messages else 0)
    assert mean(counts) < most


def talk(model, openings, turns=3):
    """Several talks in step. Returns each one's messages."""
    sittings = [Sitting.of("task", 0, "seat") for _ in openings]
    talks = [[{"role": "user", "content": opening}] for opening in openings]
    for _ in range(turns):
        prompts = [Prompt(s, t, len(t[0]["content"])) for s, t in zip(sittings, talks, strict=True)]
        for messages, reply in zip(talks, model.complete(prompts), strict=True):
            messages.append({"role": "assistant", "content": reply.text})
            messages.append({"role": "user", "content": messages[0]["content"] + " More."})
    return talks


OPENINGS = ["Hello.", "Name three colours, and then name three animals.", "What is two and two?"]


@pytest.mark.parametrize("kind", KINDS)
def test_batching_and_remembering_change_no_reply(kind, heist, tmp_path):
    network = tiny_model(kind, tmp_path, **KINDS[kind]).eval()
    model = make_agent(f"hf:{tmp_path},dtype=float32,max_tokens=5", heist).model
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    for messages in talk(model, OPENINGS):
        ids = torch.tensor([model.format.prompt(messages[:5])])
        plain = network.generate(
            ids, attention_mask=torch.ones_like(ids), max_new_tokens=5, pad_token_id=2
        )
        expected = tokenizer.decode(plain[0, ids.shape[1] :], skip_special_tokens=True)
        assert messages[5]["content"] == expected


def test_a_sample_follows_its_own_seed_at_any_batch_width(heist, tmp_path):
    tiny_model("llama", tmp_path)

    def talks(settings):
        spec = f"hf:{tmp_path},dtype=float32,max_tokens=5,{settings}"
        return talk(make_agent(spec, heist).model, OPENINGS)

    assert talks("temperature=1") == talks("temperature=1,concurrency=1") != talks("temperature=0")
    assert talks("temperature=1,top_p=0.0001") == talks("temperature=0")


def test_an_adapter_is_loaded_on_its_base(heist, tmp_path):
    tiny_model("llama", tmp_path / "base")
    base = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "base")
    lora = LoraConfig(init_lora_weights=False, lora_alpha=64, task_type="CAUSAL_LM")
    get_peft_model(base, lora).save_pretrained(tmp_path / "adapter")
    plain, adapted = (
        talk(make_agent(f"hf:{tmp_path / name},max_tokens=5", heist).model, OPENINGS, 2)
        for name in ("base", "adapter")
    )
    assert plain != adapted


def test_a_model_without_a_chat_template_plays_from_plain_text(heist, tmp_path):
    tiny_model("llama", tmp_path, max_position_embeddings=40)
    (tmp_path / "chat_template.jinja").unlink()
    model = make_agent(f"hf:{tmp_path},max_tokens=5", heist).model
    prompts = [
        Prompt(Sitting.of("task", 0, "seat"), [{"role": "user", "content": text}], 0)
        for text in ("Hello.", "Hello. " * 20)
    ]
    assert [type(answer) for answer in model.complete(prompts)] == [Reply, TooLong]


def test_a_folder_that_holds_no_model_is_explained(heist, tmp_path):
    with pytest.raises(UsageError, match="not a folder"):
        make_agent(f"hf:{tmp_path}/missing", heist)
    with pytest.raises(UsageError, match="Cannot load hf:"):
        make_agent(f"hf:{tmp_path}", heist)


def test_every_episode_of_a_ladder_keeps_its_cache_from_reply_to_reply(
    heist, tmp_path, monkeypatch
):
    cached, generate = [], cpu.generate

    def watched(network, samplers):
        cached.extend(sampler.kv_cache is not None for sampler in samplers)
        generate(network, samplers)

    monkeypatch.setattr(cpu, "generate", watched)
    tiny_model("llama", tmp_path)
    spec = f"hf:{tmp_path},{BRIEFLY},concurrency=2,device=cpu"
    ladder(heist, [spec], tasks=["level_1"], episodes=6)
    assert (cached.count(False), cached.count(True)) == (6, 6)
