"""The Rollwright server: the rules of both games, and the ways to call them.

Imports run one way:
cli -> transport -> audit, odds -> scene -> d100, hyperlite -> referee -> dice -> core.
"""
