"""The one way to score and to learn."""
