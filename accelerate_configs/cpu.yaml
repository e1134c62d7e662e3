# One process on the CPU. For several, use torchrun: accelerate's MULTI_CPU starts only one unless MPI launches it.
compute_environment: LOCAL_MACHINE
distributed_type: "NO"
use_cpu: true
mixed_precision: "no"
num_machines: 1
num_processes: 1
