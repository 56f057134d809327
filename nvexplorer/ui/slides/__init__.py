"""Making a talk: the slide on its editor, its panel and the Talk menu."""
