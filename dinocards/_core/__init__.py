"""What all games share: games, batches, views, chance and the checks on input."""
