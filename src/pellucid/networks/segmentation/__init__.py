"""The lesion segmenter: DeepLabV3 on a small backbone."""
