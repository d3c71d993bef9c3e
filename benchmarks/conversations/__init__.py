"""Whole conversations with a real model, to be read."""
