# Blott et al. at full scale: COCO 2014, FCN-8s, a GPU, and about 200 GB for each training store.
# An epoch is 8,000 images, or 1,600 steps: 100 epochs unaugmented, then 200 for each arm.
comparisons: [augmentation, rectilinear, camera, real]
arms: [none, similarity, gopro, dome-level]
seeds: [0]
scale: 1
splits:
  train: {subset: train2014, variants: 25, format: jpg}
  val: {subset: val2014, split: ":3000", variants: 1, format: jpg}
  test: {subset: val2014, split: "3000:", variants: 25, format: jpg}
validate: true
warm_up: 160000
fit: {model: fcn8s, steps: 320000}
