"""Many files: finding them, spreading them over workers, and collecting the results."""
