fegen_camera: 1
name: equidistant
description: An ideal 185 degree equidistant lens
source: >-
  The synthetic lens of the classification paper, where the radius is the focal length times the
  angle. No real camera was calibrated.
size: [500, 500]
model: equidistant
parameters: {}
focal: [154.85345814346573, 154.85345814346573]
centre: [249.5, 249.5]
max_angle: 92.5
mount: level
