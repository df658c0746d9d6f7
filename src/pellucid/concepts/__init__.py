"""A network that decides from named, visible concepts alone."""
