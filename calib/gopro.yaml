fegen_camera: 1
name: gopro
description: GoPro Hero4 Black, 4:3 wide
source: >-
  A Mei fit (0.08 px at this size) to Gyroflow's official Hero4 Black 2704x2028 lens profile
  (github.com/gyroflow/lens_profiles, CC0). It holds within the frame, to 74.2 degrees from the
  axis. Blott et al. did not publish their calibration; this is a like camera.
size: [640, 480]
model: mei
parameters: {xi: 1.2, k1: -0.018562, k2: 0.079285, k3: -0.191085}
focal: [617.615, 619.181]
centre: [319.5, 239.5]
mount: level
