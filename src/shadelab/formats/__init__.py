"""Readers and writers for models, images and scene files."""
