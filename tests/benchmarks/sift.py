"""sRD-SIFT beside OpenCV's SIFT: agreement, time, and matching under distortion.

python -m tests.benchmarks.sift FOLDER_OF_PHOTOGRAPHS [--photographs 40] [--only time|matching]
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from fegen.train.svm import extract
from tests.train.svm.matching import FisheyeView, agreement, opencv_sift, score

CORNER_ANGLES = (40, 55, 70)  # degrees from the axis to the photograph's corners


def report_time(photographs):
    views = [FisheyeView.of(each, CORNER_ANGLES[1]) for each in photographs]
    cases = {
        "photographs": [(each, None) for each in photographs],
        "fisheye images": [(view.image, view.camera) for view in views],
    }
    sift = cv2.SIFT_create()
    print("| images | ours, ms | OpenCV, ms | ratio |\n|---|---|---|---|")
    for name, inputs in cases.items():
        seconds = np.zeros((3, len(inputs), 2))
        for repeat in seconds:
            for row, (image, camera) in zip(repeat, inputs, strict=True):
                start = time.perf_counter()
                extract(image, camera)
                middle = time.perf_counter()
                sift.detectAndCompute(image, None)
                row[:] = middle - start, time.perf_counter() - middle
        ours, theirs = seconds.min(axis=0).mean(axis=0) * 1000
        print(f"| {name} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |")


def report_matching(photographs):
    references = [(extract(each), opencv_sift(each)) for each in photographs]
    ours, theirs, matched = np.mean([agreement(*each) for each in references], axis=0)
    print(f"Ours within 1 px of one of OpenCV's: {ours:.1%}; the reverse: {theirs:.1%}")
    print(f"Ours whose nearest descriptor among OpenCV's is at the same point: {matched:.1%}\n")
    print("| corner | method | repeatability | right matches a photograph | precision |")
    print("|---|---|---|---|---|")
    for degrees in CORNER_ANGLES:
        totals = defaultdict(int)
        for photograph, (ours, theirs) in zip(photographs, references, strict=True):
            view = FisheyeView.of(photograph, degrees)
            totals["SIFT (OpenCV)"] += score(theirs, view.undone(opencv_sift(view.image)))
            totals["rectify, then SIFT"] += score(theirs, opencv_sift(view.rectified()))
            totals["sRD-SIFT"] += score(ours, view.undone(extract(view.image, view.camera)))
        for method, (repeated, possible, right, matches) in totals.items():
            print(
                f"| {degrees}° | {method} | {repeated / possible:.1%} "
                f"| {right / len(photographs):.0f} | {right / matches:.1%} |"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photographs", type=int, default=40)
    parser.add_argument("--only", choices=("time", "matching"))
    options = parser.parse_args()
    cv2.setNumThreads(1)
    paths = sorted(options.folder.rglob("*.jpg"))[: options.photographs]
    if not paths:
        parser.error(f"{options.folder} holds no .jpg file")
    photographs = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]
    if options.only != "time":
        report_matching(photographs)
    if options.only != "matching":
        report_time(photographs)


if __name__ == "__main__":
    main()
