"""Builds modules for tests and fixtures, by hand or with Hypothesis."""
