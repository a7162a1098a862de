"""Modules, functions, calls and bodies: read lazily, and written back."""
