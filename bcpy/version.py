"""The release of bcpy itself."""

VERSION = "0.2.1"
