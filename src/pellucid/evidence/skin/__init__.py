"""What the sources that read a photograph of a skin lesion share. None of it needs torch."""
