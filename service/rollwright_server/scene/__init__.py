"""Scenes: a list of actions, played over a cast through either game's table.

Imports the games, `referee`, `dice` and `core`.
"""
