"""An MCP server that lets an AI agent review, design and release KiCad boards safely."""

__version__ = "0.3.0"
