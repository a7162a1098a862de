"""Feeds bcpy bad input. It must give a result or one of its own errors, and nothing else."""
