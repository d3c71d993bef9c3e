"""Tiny models with random weights, and plain transformers as the reference for what they should say."""

import random
import string
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from threading import Event

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from greenroom.core.models.base import Message, Request, Sampling
from greenroom.core.models.local.generator import Generator

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SHAPE = {
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 32,
    "max_position_embeddings": 2048,
    "initializer_range": 0.15,  # large enough for a reply to depend on the whole prompt
    "bos_token_id": None,
    "eos_token_id": None,
    "pad_token_id": None,
}
LLAMA3_ROTARY = {
    "rope_type": "llama3",
    "rope_theta": 1e4,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 256,
}
FAMILIES = {
    "llama": {"num_key_value_heads": 4, "rope_parameters": LLAMA3_ROTARY},
    "qwen2": {"tie_word_embeddings": True},
    "qwen3": {},
    "smollm3": {"no_rope_layers": [1, 0]},
    "granite": {
        "embedding_multiplier": 3.0,
        "residual_multiplier": 0.5,
        "attention_multiplier": 0.1,
        "logits_scaling": 2.0,
    },
    "qwen3_5_text": {
        "num_hidden_layers": 3,
        "layer_types": ["linear_attention", "full_attention", "linear_attention"],
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 4,
        "linear_key_head_dim": 16,
        "linear_value_head_dim": 32,
    },
    "phi3": {"head_dim": 16},  # these two run through transformers' own code
    "mistral": {"sliding_window": 16},
}


def byte_tokenizer():
    merges = [("d", "e"), ("de", "f")]
    pieces = [*sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)]
    backend = Tokenizer(models.BPE({piece: number for number, piece in enumerate(pieces)}, merges))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<|im_end|>", chat_template=CHATML
    )


def save_model(family, folder, tokenizer=None):
    tokenizer = tokenizer or byte_tokenizer()
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), **SHAPE | FAMILIES[family])
    model = transformers.AutoModelForCausalLM.from_config(config)
    with torch.no_grad():
        for vector in (parameter for parameter in model.parameters() if parameter.ndim == 1):
            vector += 0.2 * torch.randn_like(vector)  # norms and biases start out neutral
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@cache
def reference_model(folder):
    return transformers.AutoModelForCausalLM.from_pretrained(folder, use_kernels=False)


def reference_reply(folder, generator, request):
    prompter = generator.prompter
    prompt = torch.tensor([prompter.prompt(request).tokens])
    output = reference_model(folder).generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        do_sample=False,
        max_new_tokens=request.sampling.max_tokens,
        eos_token_id=sorted(prompter.end_tokens),
        pad_token_id=0,
    )
    return whole(prompter.backend.decode(output[0, prompt.shape[1] :].tolist()))


def whole(text):
    """Random bytes may end in half a character, which is never streamed."""
    return text.rstrip("\ufffd")


def words(seed, length):
    return "".join(random.Random(seed).choices(string.ascii_lowercase + "   ", k=length))


def ask(*turns, system="Be brief.", max_tokens=16, temperature=0, **options):
    roles = ("user", "assistant")
    messages = (Message("system", system), *(Message(roles[n % 2], text) for n, text in enumerate(turns)))
    return Request(messages, Sampling(temperature=temperature, max_tokens=max_tokens), **options)


def complete(model, request):
    return model.complete(request, lambda _: None, Event())


def complete_together(model, requests):
    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(lambda request: complete(model, request), requests))


class Watched:
    """A network that notes what each pass was fed, and can wait before it or fail."""

    def __init__(self, network):
        self._network = network
        self.passes = []
        self.before_pass = lambda feeds: None

    def __getattr__(self, name):
        return getattr(self._network, name)

    def forward(self, feeds):
        self.before_pass(feeds)
        self.passes.append([len(feed.tokens) for feed in feeds])
        return self._network.forward(feeds)


def fresh(generator, **limits):
    """The same weights with an empty pool."""
    return Generator(Watched(generator.network), generator.prompter, replace(generator.limits, **limits))
