fegen_camera: 1
name: woodscape
description: WoodScape's left mirror camera
source: >-
  The intrinsics of frame 00165_MVL of WoodScape (Valeo; Yogamani et al., 2019), as published in
  github.com/lwangvaleo/click_calib (Apache-2.0).
size: [1280, 966]
model: polynomial
parameters: {k2: -0.0340092459843158, k3: 0.06560118272294536, k4: 0.007567876910970888}
focal: [335.497, 335.497]
centre: [641.329, 482.01]
mount: level
