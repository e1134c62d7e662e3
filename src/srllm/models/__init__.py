"""One generation interface over local models and servers."""
