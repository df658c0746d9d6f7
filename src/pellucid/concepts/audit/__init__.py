"""Whether a concept model decides by its concepts, and whether its maps mean what they show."""
