"""Optimal node alignment between two graphs, and voting on top of it."""
