"""Search. Start at `pipeline.py`, which reads as the whole of it."""
