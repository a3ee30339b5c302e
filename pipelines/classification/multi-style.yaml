# Class folders to equidistant fisheye images of many styles, as in the second paper.
# The paper gives no ranges, so these are fegen's.
#   fegen generate FOLDERS OUT --config pipelines/classification/multi-style.yaml --split :80%
camera: [equidistant:160, equidistant:185, equidistant:210]  # field of view
size: 384x384
variants: 10
format: jpg
aim: [0, 40]           # viewing angle: degrees from the optical axis to the photograph's centre,
pan: [-25, 25]         # and how far the photograph turns away from facing the camera
tilt: [-25, 25]
distance: [0.15, 0.45] # in widths of the photograph
keep-in-view: 0.9
