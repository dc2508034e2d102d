"""OpenAI's APIs, and the servers that speak them."""
