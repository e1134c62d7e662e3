"""The package's version, which setup.cfg and metric signatures read."""

VERSION = "0.1.0"
