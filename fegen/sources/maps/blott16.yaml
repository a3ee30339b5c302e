# The sixteen classes of Blott, Takami and Heipke, "Semantic Segmentation of Fisheye Images".
# The paper does not list the members of furniture and animal: these are COCO's supercategories.
# Names in brackets are Pascal VOC's and Cityscapes' for the same things.
person: [person, (rider)]
bicycle:
car:
motorcycle: [motorcycle, (motorbike)]
airplane: [airplane, (aeroplane)]
bus:
train:
truck:
boat:
traffic light:
furniture: [chair, couch, (sofa), potted plant, bed, dining table, toilet]
animal: [bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe]
backpack:
handbag:
suitcase:
