"""The error report of any system's predictions."""
