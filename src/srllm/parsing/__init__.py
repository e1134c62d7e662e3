"""From text to a structure, and from a graph back to text."""
