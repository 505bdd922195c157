"""The data-flow graph of a program, across functions and stages."""
