"""An explanation as a DICOM segmentation and a structured report, in its scan's own study.

Both carry the patient's identity, as DICOM requires.
"""
