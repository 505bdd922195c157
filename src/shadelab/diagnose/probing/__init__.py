"""Reading the values of a shader while the driver draws the real scene."""
