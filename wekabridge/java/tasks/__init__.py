"""Functions that run in the JVM's host process. The parent passes their names to `bridge`, and never imports them."""
