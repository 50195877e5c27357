"""The built-in measures. The catalogue contains every `Measure` that a module of this package defines."""
