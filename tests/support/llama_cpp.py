"""llama.cpp's server on loopback, and SmolLM2 as the GGUF file that it reads."""

import json
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager

import gguf
import torch
import transformers

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
SERVER = shutil.which("llama-server")
MISSING = "needs llama-server on the PATH, which is in conda-forge's llama.cpp"


def write_gguf(path, name=SMOLLM2):
    """In float32, so that both libraries compute with the same weights. llama.cpp's packages lack its converter."""
    network = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    config, writer = network.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(float(config.rope_parameters["rope_theta"]))
    _add_tokenizer(writer, transformers.AutoTokenizer.from_pretrained(name))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for key, weights in network.requires_grad_(False).named_parameters():
        # transformers rotates the two halves of a head against each other, and llama.cpp its neighbouring rows.
        is_rotated = key.endswith(("q_proj.weight", "k_proj.weight"))
        rows = weights.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2) if is_rotated else weights
        writer.add_tensor(names.get_name(key, try_suffixes=(".weight",)), rows.reshape(weights.shape).numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _add_tokenizer(writer, tokenizer):
    tokens = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    added, kinds = tokenizer.get_added_vocab(), gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if token in added else kinds.NORMAL for token in tokens])
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    writer.add_token_merges([" ".join(pair) for pair in merges])
    writer.add_bos_token_id(tokenizer.bos_token_id)
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(tokenizer.chat_template)


@contextmanager
def serving(model, *flags):
    """Gives the server's URL. Its log lies beside the model."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", model.with_suffix(".log")
    command = [SERVER, "--model", model, "--host", "127.0.0.1", "--port", port, "--offline", "--device", "none"]
    command += ["--threads", torch.get_num_threads(), *flags]
    with log.open("w") as stream, subprocess.Popen(list(map(str, command)), stdout=stream, stderr=stream) as server:
        try:
            deadline = time.monotonic() + 120
            while not _is_ready(url):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield url
        finally:
            server.kill()


def _is_ready(url):
    try:
        with urllib.request.urlopen(f"{url}/health", timeout=5):
            return True
    except OSError:
        return False
