name: wandb
project: aes_lightning
entity: null  # a team; null for your own
group: null  # null for a name made from the sweep's command
offline: false
