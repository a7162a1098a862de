"""What `bcpy --version` says."""

from bcpy.bitstream import reader
from bcpy.version import VERSION


def version_line() -> str:
    """The hot modules are compiled all together or not at all, so one speaks for them."""
    state = "uncompiled" if reader.__file__.endswith(".py") else "compiled"
    return f"bcpy {VERSION} ({state})"
