"""The networks that ship, and all that needs torch and belongs to no one kind of evidence."""
