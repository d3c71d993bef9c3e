"""Lessons from earlier runs, and the standing notes of their owner."""
