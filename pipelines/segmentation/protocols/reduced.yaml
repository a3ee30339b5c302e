# Every comparison, for a few hundred photographs and a CPU.
comparisons: [augmentation, rectilinear, camera, real, defaults]
seeds: [0, 1, 2]
scale: 1
splits:
  train: {split: ":70%", variants: 16, format: jpg}
  val: {split: "70%:80%", variants: 3, format: jpg}
  test: {split: "80%:", variants: 3, format: jpg}
fit: {model: fpn18, steps: 400}
