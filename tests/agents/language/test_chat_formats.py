"""The chat templates of real families, as TRL ships them, on a tokenizer of bytes."""

import re
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path

import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from longgame.agents.language.replies import move_in
from longgame.agents.language.transcripts import ChatFormat
from support.models import SMALL_MODEL

TEMPLATES = Path(find_spec("trl").origin).parent / "chat_templates"
CONTROL_TOKEN = re.compile(r"<\|?\w+\|>|<\|\w+>|</?think>|<\w+_of_turn>|\[/?[A-Z]{4,}\]")
ASKED = {"role": "user", "content": "Turn 1."}
THOUGHTS = {
    "gptoss": (
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>"
    ),
    "muse_spark": " to=self<|message|>{}<|eom|><|start|>assistant to=user<|message|>",
    "gemma4": "<|channel>thought\n{}\n<channel|>",
    "inkling": "<|content_thinking|>{}<|end_message|><|message_model|><|content_text|>",
    "mistral_medium_3_5": "[THINK]{}[/THINK]",
    "qwen3": "<think>\n{}\n</think>\n\n",
}


def base_model(family, template=None):
    """Its own settings name only `<eos>` as an end."""
    template = template or (TEMPLATES / f"{family}.jinja").read_text()
    letters = {letter: at for at, letter in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    core = Tokenizer(models.BPE(letters, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(sorted(set(CONTROL_TOKEN.findall(template))))
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<eos>", bos_token="<bos>")
    tokenizer.chat_template = template
    return ChatFormat(tokenizer, [tokenizer.eos_token_id], {})


@pytest.mark.parametrize(
    ("family", "end"),
    [
        ("qwen2_5_base", "<|im_end|>"),
        ("llama3_2", "<|eot_id|>"),
        ("gemma3", "<end_of_turn>"),
        ("phi3", "<|end|>"),
        ("glm4moe", "<|user|>"),
        ("gptoss", "<|return|>"),
        ("inkling", "<|content_model_end_sampling|>"),
    ],
)
def test_the_templates_own_end_is_taught_and_ends_a_reply(family, end):
    form = base_model(family)
    reply = form.reply("noop")
    assert set(form.tokenizer.convert_ids_to_tokens(sorted(form.ends))) == {"<eos>", end}
    assert (form.tokenizer.decode(reply[-1:]), form.text_of(reply)) == (end, "noop")


@pytest.mark.parametrize("family", ["qwen2_5_base", "llama3_2", "gemma3", "phi3"])
def test_kept_tokens_are_those_that_the_template_would_write(family):
    form = base_model(family)
    kept = form.continued(form.prompt([ASKED]) + form.reply("noop"), ASKED)
    assert kept == form.prompt([ASKED, {"role": "assistant", "content": "noop"}, ASKED])


def test_a_template_without_control_tokens_is_taught_the_models_own_end():
    form = base_model("", "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}")
    assert form.tokenizer.decode(form.reply("noop")) == "noop<eos>"
    assert form.ends == {form.tokenizer.eos_token_id}


@pytest.mark.parametrize("family", THOUGHTS)
def test_thinking_in_a_channel_ends_no_reply_and_is_never_the_move(family, heist):
    form, thought = base_model(family), "Perhaps\nMove: give up"
    thinking = form.tokenizer.encode(THOUGHTS[family].format(thought))
    assert not form.ends & set(thinking)
    text = form.text_of(thinking + form.reply("noop"))
    assert thought in text
    assert move_in(text, heist) == "noop"
    unclosed = form.tokenizer.encode(THOUGHTS[family].partition("{}")[0] + thought)
    assert "thinking but no move" in move_in(form.text_of(unclosed), heist).reason


def test_the_name_of_a_channel_is_no_part_of_an_answer():
    form = base_model("gptoss")
    assert (
        form.text_of(form.tokenizer.encode("<|channel|>final<|message|>noop<|return|>")) == "noop"
    )


@pytest.mark.parametrize("family", ["llama3_2", "gptoss", "muse_glimmer"])
def test_a_prompt_does_not_hold_the_date(family):
    form = base_model(family)
    prompt = form.tokenizer.decode(form.prompt([ASKED]))
    assert re.search("26 Jul 2024|2024-07-26", prompt)
    assert not any(f"{datetime.now():{way}}" in prompt for way in ("%d %b %Y", "%Y-%m-%d"))


def test_the_shipped_models_base_reads_and_writes_by_its_template():
    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL)
    form = ChatFormat(tokenizer, [tokenizer.eos_token_id], {"enable_thinking": False})
    first = tokenizer.apply_chat_template([ASKED], add_generation_prompt=True, tokenize=False)
    kept = form.continued(form.prompt([ASKED]) + form.reply("noop"), ASKED)
    rest = "noop<|im_end|>\n<|im_start|>user\nTurn 1.<|im_end|>\n<|im_start|>assistant\n"
    assert kept == tokenizer.encode(first) + tokenizer.encode(rest)
    assert form.ends == {tokenizer.eos_token_id}
    assert form.text_of(tokenizer.encode("<|im_start|>a , b<|im_end|>")) == "a , b"
