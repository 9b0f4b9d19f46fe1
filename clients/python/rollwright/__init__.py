"""The Rollwright client."""
