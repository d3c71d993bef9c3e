"""What happens next, as pure functions of a run: no I/O, no clock, no randomness."""
