"""Synthetic DICOM."""

import gdcm
import numpy as np
import pydicom
from pydicom.dataset import Dataset, FileMetaDataset

VOXELS = np.random.default_rng(0).integers(-1000, 900, (8, 32, 40)).astype(np.int16)
SPACING = (2.5, 0.8, 0.6)
ORIGIN = (-10.0, 20.0, -100.0)


def make_slice(pixels, position, slope=1, intercept=-1024, **tags):
    file = Dataset()
    file.file_meta = FileMetaDataset()
    file.SOPClassUID, file.SOPInstanceUID = pydicom.uid.CTImageStorage, pydicom.uid.generate_uid()
    file.SeriesInstanceUID, file.SeriesNumber, file.Modality = "1.2.3", 2, "CT"
    file.PatientName, file.PatientID = "Secret^Name", "SECRET-ID"
    file.ImagePositionPatient = [round(float(value), 4) for value in position]
    file.ImageOrientationPatient, file.PixelSpacing = [1, 0, 0, 0, 1, 0], list(SPACING[1:])
    file.RescaleSlope, file.RescaleIntercept = slope, intercept
    file.set_pixel_data(np.rint((pixels - intercept) / slope).astype(np.int16), "MONOCHROME2", 16)
    for keyword, value in tags.items():
        setattr(file, keyword, value)
    return file


def make_series(voxels=VOXELS, heights=None, **tags):
    heights = np.arange(len(voxels)) * SPACING[0] if heights is None else heights
    return [make_slice(pixels, np.add(ORIGIN, (0, 0, z)), **tags) for pixels, z in zip(voxels, heights, strict=True)]


def save(files, folder, names=None):
    folder.mkdir(parents=True, exist_ok=True)
    for number, file in enumerate(files):
        file.file_meta.MediaStorageSOPClassUID, file.file_meta.MediaStorageSOPInstanceUID = file.SOPClassUID, "1.2"
        file.preamble = bytes(128)
        pydicom.dcmwrite(folder / (names[number] if names else f"{number}.dcm"), file)
    return folder


def recode(path, syntax):
    reader, change, writer = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax(), gdcm.ImageWriter()
    reader.SetFileName(str(path))
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(getattr(gdcm.TransferSyntax, syntax)))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer.SetFileName(str(path))
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
