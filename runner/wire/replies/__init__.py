"""Each API's replies."""
