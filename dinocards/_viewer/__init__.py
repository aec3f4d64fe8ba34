"""A replay as a web page or a GIF."""
