# One Slurm job for each run. A job that is pre-empted or out of time is requeued, and resumes.
defaults:
  - submitit_slurm

timeout_min: 120
max_num_timeout: 10
cpus_per_task: 4
mem_gb: 16
gpus_per_node: 1  # null for none
