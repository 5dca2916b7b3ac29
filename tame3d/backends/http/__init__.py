"""Every role played by models behind OpenAI-compatible chat servers."""
