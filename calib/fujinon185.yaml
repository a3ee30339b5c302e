fegen_camera: 1
name: fujinon185
description: Fujinon FE185C057HA-1, cropped to its image circle
source: >-
  A Kalibr calibration from the SensNav data set (Gao et al., 2025;
  github.com/dihe2012/SensNav-Dataset), cropped from 2448x2048 to the 1670 px square around the
  image circle and scaled. It is another unit of the lens in the classification paper, whose own
  calibration is not published.
size: [500, 500]
model: mei
parameters: {xi: 1.9312325289784518, k1: 0.10079099826915425, k2: 0.26262281995066444, p1: -0.0008398362369304363,
  p2: 0.0006527920479339224}
focal: [450.2961, 450.43787]
centre: [249.5, 249.5]
max_angle: 92.5
mount: level
