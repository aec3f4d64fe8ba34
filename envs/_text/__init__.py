"""The insides of `dinocards.envs.text`."""
