"""Shader text: preprocessing, parsing, dialects, HLSL and source maps. No OpenGL."""
