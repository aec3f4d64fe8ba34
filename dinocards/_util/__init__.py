"""Checks, files and progress. Nothing here knows of games."""
