"""The dermoscopic concepts' names, which Derm7pt and PH2 share."""

ATYPICAL_NETWORK = "atypical pigment network"
TYPICAL_NETWORK = "typical pigment network"
VEIL = "blue whitish veil"
IRREGULAR_STREAKS = "irregular streaks"
REGULAR_STREAKS = "regular streaks"
REGULAR_DOTS = "regular dots and globules"
IRREGULAR_DOTS = "irregular dots and globules"
REGRESSION = "regression structures"

PAPER_CONCEPTS = (
    ATYPICAL_NETWORK,
    TYPICAL_NETWORK,
    VEIL,
    IRREGULAR_STREAKS,
    REGULAR_STREAKS,
    REGULAR_DOTS,
    IRREGULAR_DOTS,
    REGRESSION,
)

# The rest of the seven-point checklist, which Derm7pt labels and the paper does not use.
IRREGULAR_PIGMENTATION = "irregular pigmentation"
ATYPICAL_VESSELS = "atypical vessels"
ALL_CONCEPTS = (*PAPER_CONCEPTS, IRREGULAR_PIGMENTATION, ATYPICAL_VESSELS)
