"""Language models small enough to train in a second."""

import torch
import transformers

TINY = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "vocab_size": 49_152}
HEADS = {"num_attention_heads": 2, "num_key_value_heads": 1, "initializer_range": 0.5}
KINDS = {
    "llama": {},
    "qwen3": {"head_dim": 16},
    "mistral": {"sliding_window": 16},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
}


def tiny_model(kind, small_model, path, **more):
    """With a real model's tokenizer."""
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **(TINY | HEADS | more), eos_token_id=2)
    network = transformers.AutoModelForCausalLM.from_config(config)
    network.save_pretrained(path)
    transformers.AutoTokenizer.from_pretrained(small_model).save_pretrained(path)
    return network


def letter_model(small_model, path):
    """It has a token for each letter, so that even its output layer is small."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(small_model)
    tokenizer = tokenizer.train_new_from_iterator(["user assistant You hold Guesses None"], 310)
    tokenizer.chat_template = tokenizer.chat_template.replace("loop.first and", "false and")
    ends = {"eos_token_id": tokenizer.eos_token_id, "vocab_size": len(tokenizer)}
    torch.manual_seed(0)
    sizes = TINY | HEADS | ends | {"hidden_size": 64, "intermediate_size": 64}
    config = transformers.AutoConfig.for_model("llama", **(sizes | {"initializer_range": 0.1}))
    network = transformers.AutoModelForCausalLM.from_config(config)
    # An adapter cannot reach the last norm, which must leave room for confident choices.
    network.model.norm.weight.data *= 3
    network.save_pretrained(path)
    tokenizer.save_pretrained(path)
    return str(path)
