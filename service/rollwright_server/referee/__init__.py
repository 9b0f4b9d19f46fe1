"""What the two games share: the turn that a rule is played in, and the table of a game's calls.

Imports `dice` and `core`.
"""
