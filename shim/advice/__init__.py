"""What we add to save an agent a turn: hints for errors, and notes."""
