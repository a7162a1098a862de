"""Read-only analyses: control flow, the call graph, checks and uniformity."""
