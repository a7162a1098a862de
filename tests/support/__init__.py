"""Oracles and inputs that the tests share."""
