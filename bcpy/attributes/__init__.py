"""Attribute values, LLVM's syntax for them, their validity and their per-release spelling."""
