# Zoom augmentation (Deng et al., 2017): one fixed pose, and only the focal length varies.
# The lens is the true one here, where the original has an ideal equidistant lens.
camera: gopro
jitter: focal=0.4
aim: 0:0
distance: 0.35:0.35
pan: 0:0
tilt: 0:0
roll: 0:0
mount: level
fill: false
classes: blott16
labels: semantic
