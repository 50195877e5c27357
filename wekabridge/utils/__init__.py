"""Infrastructure that every other package uses."""
