"""One module for each strategy, under the name that recipes use. Each defines one subclass of ``Strategy``."""
