"""MCP and shell access to a workspace, for players outside the harness."""
