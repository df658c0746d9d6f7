"""DICOM series: finding their frames, ordering them in space, and decoding them."""
