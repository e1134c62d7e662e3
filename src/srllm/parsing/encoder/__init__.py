"""A graph parser on an encoder, with no decoder: each word says which nodes it gives, and pairs of nodes are scored."""
