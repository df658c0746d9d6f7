"""How the shipped network `nodules` is made. It outlines a lung nodule from a point: see `pellucid.reading.points`."""
