"""Files as people have them. A format is known by its content, never by its name."""
