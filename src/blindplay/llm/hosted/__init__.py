"""OpenAI, Anthropic and OpenRouter, reached through pydantic-ai. Slow to import."""
