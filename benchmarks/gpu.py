"""Speed and memory on CUDA of full-size models with random weights, which need no download.

python -m benchmarks.gpu FOLDER [--tokenizer NAME|FOLDER]
"""

import argparse
import gc
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import median
from threading import Event
from time import perf_counter

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from greenroom.core.models.base import Message, Request, Sampling, Usage
from greenroom.core.models.local import DEFAULT_MODEL, LocalModel
from greenroom.core.models.local.generator import Generator
from greenroom.core.models.local.network import Feed

from .speed.workload import PASSAGES

COMMON = {"hidden_size": 2048, "intermediate_size": 6144, "tie_word_embeddings": True}
SHAPES = {
    "Qwen3-1.7B": {
        "model_type": "qwen3",
        "vocab_size": 151936,
        "num_hidden_layers": 28,
        "num_attention_heads": 16,
        "num_key_value_heads": 8,
        "head_dim": 128,
    },
    "Qwen3.5-2B": {
        "model_type": "qwen3_5_text",
        "vocab_size": 248320,
        "num_hidden_layers": 24,
        "num_attention_heads": 8,
        "num_key_value_heads": 2,
        "head_dim": 256,
        "linear_num_key_heads": 16,
        "linear_num_value_heads": 16,
    },
}
ROUNDS = 3
REPLY_TOKENS = 64
AT_ONCE = 1, 4, 16, 48


def build(name: str, folder: Path, tokenizer: str) -> None:
    torch.manual_seed(0)
    with torch.device("cuda"):
        config = AutoConfig.for_model(**COMMON, **SHAPES[name])
        AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
    AutoTokenizer.from_pretrained(tokenizer).save_pretrained(folder)


def timed(generator: Generator, prompts: list[str], tokens: int) -> tuple[Usage, float]:
    sampling = Sampling(temperature=2, max_tokens=tokens)  # a cooler random model loops, and is cut

    def complete(prompt: str) -> Usage:
        request = Request((Message("system", prompt), Message("user", "Explain.")), sampling)
        return generator.complete(request, lambda _: None, Event()).usage

    start = perf_counter()
    with ThreadPoolExecutor(len(prompts)) as pool:
        return sum(pool.map(complete, prompts), Usage()), perf_counter() - start


def rates(generator: Generator, at_once: int) -> tuple[float, float]:
    """Tokens a second: of new prompts of some 1,000 tokens, then of the replies to them, cached by now."""
    prefill, decode = [], []
    for _ in range(ROUNDS):
        prompts = [f"{random.random()} {PASSAGES[0][: random.randint(4500, 5500)]}" for _ in range(at_once)]
        usage, seconds = timed(generator, prompts, 1)
        prefill.append((usage.prompt_tokens - usage.cached_tokens) / seconds)
        usage, seconds = timed(generator, prompts, REPLY_TOKENS)
        decode.append(usage.completion_tokens / seconds)
    return median(prefill), median(decode)


@torch.inference_mode()
def against_transformers(generator: Generator, folder: Path) -> str:
    """How far each one's 16-bit logits lie from transformers' in fp32, and how fast transformers decodes."""
    tokens = generator.prompter.backend.encode(PASSAGES[0]).ids[:1000]
    network, ids = generator.network, torch.tensor([tokens], device="cuda")
    ours = network.forward([Feed(network.new_state(), tokens, 4)])
    exact, plain = (
        AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, use_kernels=False).cuda()
        for dtype in ("float32", "bfloat16")
    )
    wanted, theirs = (model(ids, logits_to_keep=4).logits[0].float().cpu() for model in (exact, plain))
    errors = [float((logits - wanted).norm() / wanted.norm()) for logits in (ours, theirs)]
    seconds = []
    for _ in range(1 + ROUNDS):
        start = perf_counter()
        plain.generate(ids, min_new_tokens=REPLY_TOKENS, max_new_tokens=REPLY_TOKENS, pad_token_id=0)
        seconds.append(perf_counter() - start)
    return (
        f"logits off by {errors[0]:.1%}, transformers' by {errors[1]:.1%}; "
        f"transformers writes {REPLY_TOKENS / median(seconds[1:]):.0f} tokens/s, its prefill included"
    )


def measure(name: str, folder: Path) -> None:
    model, start = LocalModel(str(folder), cache_dir=folder), perf_counter()
    model.load(Event())
    print(
        f"{name}: {model.status.detail}, loaded in {perf_counter() - start:.1f} s, "
        f"{torch.cuda.memory_allocated() / 1e9:.1f} GB, window {model.window:,}"
    )
    loaded = model.generator
    for at_once in AT_ONCE:
        gc.collect()
        torch.cuda.reset_peak_memory_stats()
        # Guessing gains nothing on random text.
        unaided = Generator(loaded.network, loaded.prompter, replace(loaded.limits, speculate=False))
        prefill, decode = rates(unaided, at_once)
        peak = torch.cuda.max_memory_allocated() / 1e9
        print(f"  {at_once:2} at once: prefill {prefill:,.0f}, decode {decode:,.0f} tokens/s, {peak:.1f} GB")
    print(" ", against_transformers(loaded, folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the models are written, 8 GB")
    parser.add_argument("--tokenizer", default=DEFAULT_MODEL)
    options = parser.parse_args()
    random.seed(0)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    for name in SHAPES:
        if not (options.folder / name).exists():
            build(name, options.folder / name, options.tokenizer)
        gc.collect()
        measure(name, options.folder / name)
