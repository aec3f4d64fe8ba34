"""What users hold: Game, Batch, View, Step and Replay, and the agent protocol."""
