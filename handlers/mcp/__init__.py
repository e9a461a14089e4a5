"""The MCP server, for coding agents. Only this package imports the optional `mcp` library."""
