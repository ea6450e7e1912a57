"""What we learn by asking the data: keys, and how files are read."""
