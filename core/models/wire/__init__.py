"""The OpenAI chat protocol, as real servers speak it."""
