# A whole copy of the model on each of 8 GPUs. Pass --num_processes for another number.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
gpu_ids: all
mixed_precision: bf16
num_machines: 1
num_processes: 8
