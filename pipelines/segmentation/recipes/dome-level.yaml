# The paper's method through a dome's lens: photographs upright in the frame.
camera: dome
roll: -20:20
mount: level
fill: false
classes: blott16
labels: semantic
