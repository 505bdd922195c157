"""Algorithms on arrays: normals, tangents, provoking vertices, shapes and normal maps."""
