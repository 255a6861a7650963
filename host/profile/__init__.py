"""Where the cycles of one operation go."""
