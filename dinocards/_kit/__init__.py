"""What a game is built from: chance, states, fields, lanes, columns, piles and the Rulebook."""
