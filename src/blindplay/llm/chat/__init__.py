"""The client for OpenAI-compatible chat servers. It reads whatever is usable in a reply."""
