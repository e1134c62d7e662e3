"""A recipe as a whole: its stages and its run folder."""
