"""Shapley values: the game, and the methods that solve it."""
