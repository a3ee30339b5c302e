fegen_camera: 1
name: tumvi
description: The TUM-VI data set's left camera
source: >-
  Camera 0 of tumvi_512_ds_calib.json in Basalt (github.com/VladyslavUsenko/basalt, BSD-3-Clause),
  for the TUM-VI data set (Schubert et al., 2018).
size: [512, 512]
model: double-sphere
parameters: {xi: -0.17213086034353242, alpha: 0.5931177593944744}
focal: [158.28600034966976, 158.2743455478755]
centre: [254.96116578191652, 256.8894394501779]
mount: level
