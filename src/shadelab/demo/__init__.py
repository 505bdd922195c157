"""The scene that is drawn when no FILES are named."""
