# A ceiling camera whose whole view holds photographs.
camera: dome
roll: -20:20
mount: ceiling
fill: true
classes: blott16
labels: semantic
