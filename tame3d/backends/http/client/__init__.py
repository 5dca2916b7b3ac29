"""Talking to a chat server: requests, retries, errors and spending limits."""
