"""Language models small enough to train in a second, made here with no download."""

from functools import cache

import torch
import transformers

from support.command import TESTS

TINY = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
HEADS = {"num_attention_heads": 2, "num_key_value_heads": 1, "initializer_range": 0.5}
KINDS = {
    "llama": {},
    "qwen3": {"head_dim": 16},
    "mistral": {"sliding_window": 16},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
}
# ChatML, and spare tokens that no chat uses, as real models have.
SPECIAL = ["<|im_start|>", "<|im_end|>", *(f"<|spare_{number}|>" for number in range(14))]
TURNS = (
    "{% for message in messages %}"
    "<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n"
    "{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
GREETING = (
    "{% if messages[0].role != 'system' %}<|im_start|>system\nBe good.<|im_end|>\n{% endif %}"
)


def _tokenizer(text, size, template):
    """Byte-level BPE, so it can spell anything."""
    blank = transformers.GPT2Tokenizer(vocab={"<|endoftext|>": 0}, merges=[])
    tokenizer = blank.train_new_from_iterator([text], size, new_special_tokens=SPECIAL)
    tokenizer.bos_token = "<|im_start|>"
    tokenizer.eos_token = tokenizer.pad_token = "<|im_end|>"
    tokenizer.chat_template = template
    return tokenizer


@cache
def word_tokenizer():
    """Its tokens span several letters, so a text can be spelled in more than one way.

    It learns from the licence, which is English that never changes.
    """
    return _tokenizer((TESTS.parent / "LICENSE").read_text(), 1024, GREETING + TURNS)


def _network(kind, tokenizer, settings):
    torch.manual_seed(0)
    ends = {"eos_token_id": tokenizer.eos_token_id, "vocab_size": len(tokenizer)}
    config = transformers.AutoConfig.for_model(kind, **(TINY | HEADS | ends | settings))
    return transformers.AutoModelForCausalLM.from_config(config)


def tiny_model(kind, path, **more):
    network = _network(kind, word_tokenizer(), more)
    network.save_pretrained(path)
    word_tokenizer().save_pretrained(path)
    return network


def letter_model(path):
    """It has a token for each letter, so that even its output layer is small."""
    tokenizer = _tokenizer("user assistant You hold Guesses None", 310, TURNS)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "initializer_range": 0.1}
    network = _network("llama", tokenizer, sizes)
    # An adapter cannot reach the last norm, which must leave room for confident choices.
    network.model.norm.weight.data *= 3
    network.save_pretrained(path)
    tokenizer.save_pretrained(path)
    return str(path)
