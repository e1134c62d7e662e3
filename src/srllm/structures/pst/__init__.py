"""Phrase structure trees (PST): reading, writing, comparing and describing them."""
