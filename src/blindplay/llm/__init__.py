"""The model client and the conversation's context."""
