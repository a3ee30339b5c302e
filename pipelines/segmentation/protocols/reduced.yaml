# Every comparison, for a few hundred photographs and a CPU.
comparisons: [augmentation, camera, real, defaults]
seeds: [0, 1, 2]
scale: 0.6
splits:
  train: {split: ":70%", variants: 12, format: jpg}
  val: {split: "70%:80%", variants: 2, format: jpg}
  test: {split: "80%:", variants: 2, format: jpg}
fit: {model: fpn18, steps: 240, batch: 8, crop: 160, class_weights: true}
