"""The odds of the d100 game's actions. May import what `odds` may."""
