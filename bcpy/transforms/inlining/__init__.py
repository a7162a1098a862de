"""The parts of the `inline` pass."""
