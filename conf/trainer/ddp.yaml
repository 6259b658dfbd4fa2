# One run on several devices of one machine, which share out each batch.
accelerator: auto
devices: auto  # every GPU; without one, two CPU processes
