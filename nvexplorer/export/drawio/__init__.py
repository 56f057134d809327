"""Writes pages as a draw.io file of shapes, containers and connectors."""
