"""Selectors, attribute edits, passes and the reducer."""
