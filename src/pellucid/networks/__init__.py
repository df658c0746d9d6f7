"""All that needs torch and belongs to no one kind of evidence."""
