"""Draw a model with your own shader, see any variable, and learn which line is wrong."""
