"""Seeing inside a running shader, and naming the line that is wrong."""
