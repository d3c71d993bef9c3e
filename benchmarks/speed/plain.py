"""The stages that measure plain transformers in fp32, and the memory that bounds any engine."""

from functools import partial
from timeit import repeat

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from . import timing
from .setting import Figures, Setting
from .workload import PASSAGE_TOKENS, PASSAGES, Chat


def bandwidth(_: Setting) -> Figures:
    """The fastest of three ways to read a gigabyte, which is far more than any cache holds."""
    data = torch.ones(2**17, 2**11)
    reads = (data.sum, data.max, lambda: data @ data[0])
    return {"bytes_a_second": data.nbytes / min(min(repeat(read, number=1, repeat=10)) for read in reads)}


def rates(setting: Setting) -> Figures:
    model, tokenizer = _load(setting)
    generate = partial(_generate, model, tokenizer)
    figures = {"prefill": timing.prefill_rate(generate), "decode": timing.decode_rate(generate, 12)}
    choices = []
    with torch.inference_mode():
        for passage in PASSAGES:
            tokens = tokenizer.encode(passage, add_special_tokens=False)[:PASSAGE_TOKENS]
            choices += model(torch.tensor([tokens])).logits[0].argmax(-1).tolist()
    weights = sum(layer.weight.numel() for layer in model.modules() if isinstance(layer, torch.nn.Linear))
    return figures | {"choices": choices, "weights": weights}


def chat(setting: Setting) -> Figures:
    seconds, prompts, replies = timing.run_chat(partial(_generate, *_load(setting)), setting.reply_lengths())
    return {"seconds": seconds, "prompts": prompts, "replies": replies}


def _load(setting: Setting):
    model = AutoModelForCausalLM.from_pretrained(setting.model, dtype=torch.float32)
    return model, AutoTokenizer.from_pretrained(setting.model)


def _generate(model, tokenizer, chats: list[Chat], tokens: int) -> tuple[int, int]:
    (chat,) = chats
    inputs = tokenizer.apply_chat_template(
        chat, add_generation_prompt=True, enable_thinking=False, return_tensors="pt"
    )
    output = model.generate(**inputs, do_sample=False, min_new_tokens=tokens, max_new_tokens=tokens)
    prompt_tokens = inputs["input_ids"].shape[1]
    return prompt_tokens, output.shape[1] - prompt_tokens
