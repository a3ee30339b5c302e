fegen_camera: 1
name: dome
description: Mobotix hemispheric camera on a ceiling
source: >-
  A centred Mei fit (0.33 px) to the Mobotix OCamCalib polynomial in
  github.com/DLR-SF/Sky-Imaging (Apache-2.0). The image circle and the mount are our choice.
  Blott et al. did not publish their calibration; this is a like camera.
size: [640, 640]
model: mei
parameters: {xi: 2.0, k1: 0.252422, k2: -4.488352, k3: 12.148768}
focal: [630.201, 630.201]
centre: [319.5, 319.5]
max_angle: 92.5
mount: ceiling
