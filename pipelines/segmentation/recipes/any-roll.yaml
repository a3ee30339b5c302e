# No lens, but objects as small and as turned as a ceiling camera sees them.
camera: gopro
augment: similarity
roll: -180:180
scale: 0.35:1
mount: level
fill: false
classes: blott16
labels: semantic
