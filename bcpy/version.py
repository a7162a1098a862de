"""The release of bcpy itself."""

VERSION = "0.1.0"
