"""The feature-based classifier: sRD-SIFT, a bag of visual words and a one-versus-one SVM."""

from fegen.train.svm.classifier import Classifier, load
from fegen.train.svm.sift import Features, extract
from fegen.train.svm.training import fit

__all__ = ["Classifier", "Features", "extract", "fit", "load"]
