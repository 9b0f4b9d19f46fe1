"""Exact odds of dice expressions and of both games' actions, as whole-number weights.

No rule is written here: the games' own functions decide every case, and this package counts them.
May import scene, the games, referee, dice and core.
"""
