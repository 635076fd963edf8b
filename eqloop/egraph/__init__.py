"""Terms, rule files, saturation, and the facts that rules ask for."""
