# A CUDA GPU that PyTorch was built for, or else the CPU.
accelerator: auto
devices: 1
