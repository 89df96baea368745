"""Displays of laws. Nothing here measures."""
