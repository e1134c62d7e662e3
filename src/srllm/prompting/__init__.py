"""The strategies by which a model is asked a row."""
