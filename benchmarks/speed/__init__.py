"""Local generation side by side with plain transformers and llama.cpp. See docs/performance.md."""
