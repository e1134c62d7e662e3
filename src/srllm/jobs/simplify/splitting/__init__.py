"""Splitting a sentence in its own words: the rules of `syntax`, and the wording of the `copy` realiser."""
