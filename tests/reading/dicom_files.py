"""Synthetic DICOM."""

import gdcm
import numpy as np
import pydicom
from pydicom.dataset import Dataset, FileMetaDataset
from scipy.spatial.transform import Rotation

VOXELS = np.random.default_rng(0).integers(-1000, 900, (8, 32, 40)).astype(np.int16)
SPACING = (2.5, 0.8, 0.6)
ORIGIN = (-10.0, 20.0, -100.0)
UPRIGHT = np.eye(3)
OBLIQUE = Rotation.from_euler("xyz", (17, -11, 25), degrees=True).as_matrix()
UPSIDE_DOWN = np.diag([-1.0, 1.0, -1.0])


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


def make_study(voxels, rotation=UPRIGHT, **tags):
    """A series that other DICOM objects can refer to, turned in the patient by `rotation`."""
    shared = {"StudyInstanceUID": "1.2.4", "FrameOfReferenceUID": "1.2.5", "SliceThickness": SPACING[0], **tags}
    orientation = [round(float(value), 6) for value in rotation[:, :2].T.ravel()]
    return [
        make_slice(
            pixels,
            ORIGIN + rotation[:, 2] * at * SPACING[0],
            ImageOrientationPatient=orientation,
            InstanceNumber=len(voxels) - at,
            **shared,
        )
        for at, pixels in enumerate(voxels)
    ]


def structure_set(files, structures):
    """`structures` holds, by name, contours as a slice's position in `files` and (column, row) points."""
    file = Dataset()
    file.file_meta = FileMetaDataset()
    file.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    file.SOPClassUID, file.SOPInstanceUID, file.Modality = pydicom.uid.RTStructureSetStorage, "1.2.9", "RTSTRUCT"
    file.StructureSetROISequence, file.ROIContourSequence = [], []
    for number, (name, contours) in enumerate(structures.items(), start=1):
        named, drawn = Dataset(), Dataset()
        named.ROINumber, named.ROIName = number, name
        named.ReferencedFrameOfReferenceUID = files[0].FrameOfReferenceUID
        drawn.ReferencedROINumber, drawn.ContourSequence = number, []
        for at, points in contours:
            axes = np.reshape(files[at].ImageOrientationPatient, (2, 3)).astype(float)
            placed = np.array(files[at].ImagePositionPatient, float) + np.multiply(points, SPACING[:0:-1]) @ axes
            contour = Dataset()
            contour.ContourGeometricType, contour.NumberOfContourPoints = "CLOSED_PLANAR", len(points)
            contour.ContourData = placed.round(4).ravel().tolist()
            drawn.ContourSequence.append(contour)
        file.StructureSetROISequence.append(named)
        file.ROIContourSequence.append(drawn)
    return file
