# The paper's method, with further photographs where the first leaves the view empty.
camera: gopro
roll: -20:20
mount: level
fill: true
classes: blott16
labels: semantic
