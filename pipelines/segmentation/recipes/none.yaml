# The photographs as they are, fitted to the frame: the paper's wo/A.
camera: gopro
augment: none
mount: level
fill: false
classes: blott16
labels: semantic
