"""Numbers from records: scores, calibration, topics and the audit of masks. No HTML."""
