"""Bits to blocks and records, and back. Knows nothing of IR."""
