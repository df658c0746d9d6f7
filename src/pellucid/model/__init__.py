"""One head over any sources of evidence: fitting it, deciding with it, and its file."""
