"""The papers' procedures."""
