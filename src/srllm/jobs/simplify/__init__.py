"""Splitting long sentences (AMRS³)."""
