"""Pages, figures and text, drawn from core types alone."""
