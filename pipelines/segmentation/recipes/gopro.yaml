# The method of Blott et al. (w/FEA): one photograph, posed in six degrees of freedom.
camera: gopro
roll: -20:20
mount: level
fill: false
classes: blott16
labels: semantic
