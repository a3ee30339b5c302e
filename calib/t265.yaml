fegen_camera: 1
name: t265
description: Intel RealSense T265, left camera
source: >-
  Camera 0 of t265_kb4_calib.json in Basalt (github.com/VladyslavUsenko/basalt, BSD-3-Clause).
  Each unit has a factory calibration of its own; prefer yours.
size: [848, 800]
model: kannala-brandt
parameters: {k1: -0.006762412326815424, k2: 0.045170283325720005, k3: -0.043515167278210636,
  k4: 0.008374959821591333}
focal: [286.60144163375526, 286.4617087423328]
centre: [422.2765876951761, 395.2246466040553]
mount: level
