# The paper's network and its warm-up, as small as a CPU needs them to be.
comparisons: [augmentation, rectilinear]
arms: [none, similarity, zoom, gopro]
seeds: [0]
scale: 0.4
splits:
  train: {split: ":70%", variants: 2, format: jpg}
  val: {split: "70%:80%", variants: 2, format: jpg}
  test: {split: "80%:", variants: 2, format: jpg}
warm_up: 100
fit: {model: fcn8s, steps: 120}
