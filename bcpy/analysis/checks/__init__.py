"""The rules behind `check` and the guard, one family a file."""
