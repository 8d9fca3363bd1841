"""Joins mail, features and the SVM: the sample store, training, the model file and verdicts."""
