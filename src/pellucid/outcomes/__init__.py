"""What a model is to tell. Each outcome is one module, with an entry in `catalogue`."""
