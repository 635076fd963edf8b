"""What the commands print: text, tables, JSON and HTML."""
