# The best device present.
accelerator: auto
devices: 1
