"""Parsing English into AMR, and generating from it."""
