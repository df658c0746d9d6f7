"""What measurements, contours and the cues of concepts share: values with fixed definitions, in a region."""
