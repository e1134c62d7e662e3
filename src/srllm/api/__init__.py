"""The Python interface, one module for each area. ``srllm/__init__.py`` exports its public names."""
