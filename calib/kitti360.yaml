fegen_camera: 1
name: kitti360
description: KITTI-360's left side camera
source: >-
  image_02.yaml of KITTI-360 (Liao, Xie and Geiger; CC BY-NC-SA 3.0), with its tangential terms,
  which the data set's own scripts leave out.
size: [1400, 1400]
model: mei
parameters: {xi: 2.213404750785489, k1: 0.01679823566011368, k2: 1.6548773243373522, p1: 0.00042223943394772046,
  p2: 0.00042462134260997584}
focal: [1336.3220825849971, 1335.7883350012958]
centre: [716.9432351012632, 705.7649830822158]
mount: level
