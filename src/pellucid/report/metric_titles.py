"""What each metric is called in a page or a table."""

METRIC_TITLES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "positive_predictive_value": "Positive predictive value",
    "negative_predictive_value": "Negative predictive value",
    "geometric_mean": "Geometric mean",
    "brier": "Brier score",
    "expected_calibration_error": "Expected calibration error",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "quadratic_kappa": "Quadratic kappa",
    "mean_absolute_error": "Mean absolute error",
    "pearson": "Pearson's correlation",
    "coverage": "Share within the prediction interval",
    "concordance": "Concordance",
    "concept_auc": "Mean concept AUC",
    "concept_spearman": "Mean Spearman's correlation of graded concepts",
    "concept_balanced_accuracy": "Mean balanced accuracy of concepts with levels",
}
