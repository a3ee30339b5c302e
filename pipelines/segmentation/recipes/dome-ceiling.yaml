# Photographs standing as a ceiling camera sees them, heads outward.
camera: dome
roll: -20:20
mount: ceiling
fill: false
classes: blott16
labels: semantic
