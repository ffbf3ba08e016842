"""Showing and freeing the space that a cache takes, on this machine and on its engines."""
