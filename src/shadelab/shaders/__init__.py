"""The built-in GLSL."""
