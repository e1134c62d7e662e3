"""An AMR graph in English, by rule."""
