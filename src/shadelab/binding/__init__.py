"""What each attribute and uniform means, and its value in a scene."""
