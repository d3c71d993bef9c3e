"""Agents that work with tools: they read, search, edit and test the project themselves."""
