"""HLSL, translated to GLSL that keeps the user's names and lines."""
