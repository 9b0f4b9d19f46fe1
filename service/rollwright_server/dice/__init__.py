"""Dice: the seeded stream, faces supplied from the table, and dice notation.

Imports only `core`.
"""
