"""Small parts that move data inside a unit."""
