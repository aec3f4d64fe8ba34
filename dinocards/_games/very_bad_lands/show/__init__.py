"""What an observer is shown: a table in plain data, events, words and pictures."""
