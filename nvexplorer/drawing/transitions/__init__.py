"""The frames between two diagrams or two pages, as layers of shapes."""
