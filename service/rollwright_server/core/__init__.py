"""What every layer shares: errors, limits, names, wording and the checks on any request.

Imports nothing else of the server.
"""
