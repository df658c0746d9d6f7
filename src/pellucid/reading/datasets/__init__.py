"""Public data sets as their makers ship them. Each reader gives None for a folder that is not its own."""
