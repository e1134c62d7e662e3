# Weights, gradients and optimiser state sharded over 8 GPUs by FSDP2. Pass --num_processes for another number.
compute_environment: LOCAL_MACHINE
distributed_type: FSDP
fsdp_config:
  fsdp_version: 2
  fsdp_auto_wrap_policy: TRANSFORMER_BASED_WRAP
  fsdp_cpu_ram_efficient_loading: true
  fsdp_offload_params: false
  fsdp_reshard_after_forward: true
  fsdp_state_dict_type: SHARDED_STATE_DICT  # a checkpoint then holds its weights once; the final model is saved whole
mixed_precision: bf16
num_machines: 1
num_processes: 8
