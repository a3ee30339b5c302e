# Shift, scale, flip and roll, with no lens: the paper's w/A.
camera: gopro
augment: similarity
roll: -20:20
mount: level
fill: false
classes: blott16
labels: semantic
