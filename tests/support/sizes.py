"""The configs of the models that the shipped recipes name, from their published sizes, so that none is downloaded."""

import transformers


def _decoder(family, layers, width, inner, heads, shared, vocabulary, context, **others):
    return {
        "model_type": family,
        "num_hidden_layers": layers,
        "hidden_size": width,
        "intermediate_size": inner,
        "num_attention_heads": heads,
        "num_key_value_heads": shared,
        "vocab_size": vocabulary,
        "max_position_embeddings": context,
        "dtype": "bfloat16",
        **others,
    }


def _encoder(family, layers, width, vocabulary):
    sizes = {"hidden_size": width, "intermediate_size": 4 * width, "num_attention_heads": width // 64}
    return {"model_type": family, "num_hidden_layers": layers, "vocab_size": vocabulary, **sizes}


_LLAMA_8B = _decoder("llama", 32, 4096, 14336, 32, 8, 128256, 131072)
_T5_SMALL = {"d_model": 512, "d_ff": 1024, "num_layers": 8, "num_heads": 6, "feed_forward_proj": "gated-gelu"}
_T5_BASE = _T5_SMALL | {"d_model": 768, "d_ff": 2048, "num_layers": 12, "num_heads": 12}
#: Each with the number of parameters that its makers state, in billions.
MODELS = {
    "meta-llama/Llama-3.1-8B-Instruct": (_LLAMA_8B, 8.03),
    "meta-llama/Meta-Llama-3-8B-Instruct": (_LLAMA_8B | {"max_position_embeddings": 8192}, 8.03),
    "meta-llama/Llama-3.1-70B-Instruct": (_decoder("llama", 80, 8192, 28672, 64, 8, 128256, 131072), 70.6),
    "Qwen/Qwen2.5-7B-Instruct": (_decoder("qwen2", 28, 3584, 18944, 28, 4, 152064, 32768), 7.61),
    "Qwen/Qwen2.5-14B-Instruct": (_decoder("qwen2", 48, 5120, 13824, 40, 8, 152064, 32768), 14.7),
    "Qwen/Qwen3-8B": (_decoder("qwen3", 36, 4096, 12288, 32, 8, 151936, 40960), 8.2),
    "Qwen/Qwen3-14B": (_decoder("qwen3", 40, 5120, 17408, 40, 8, 151936, 40960), 14.8),
    "THUDM/glm-4-9b-chat-hf": (_decoder("glm", 40, 4096, 13696, 32, 2, 151552, 131072), 9.4),
    "HuggingFaceTB/SmolLM2-135M-Instruct": (
        _decoder("llama", 30, 576, 1536, 9, 3, 49152, 8192, tie_word_embeddings=True),
        0.135,
    ),
    "HuggingFaceTB/SmolLM2-360M-Instruct": (
        _decoder("llama", 32, 960, 2560, 15, 5, 49152, 8192, tie_word_embeddings=True),
        0.362,
    ),
    # Their configs say that the head is tied, and so these lack the head's 16 and 25 million.
    "google/flan-t5-small": ({"model_type": "t5", **_T5_SMALL}, 0.077 - 0.0164),
    "google/flan-t5-base": ({"model_type": "t5", **_T5_BASE}, 0.248 - 0.0247),
    "xfbai/AMRBART-large-finetuned-AMR3.0-AMR2Text-v2": ({"model_type": "bart", "vocab_size": 53228}, 0.409),
    "FacebookAI/roberta-base": (_encoder("roberta", 12, 768, 50265), 0.125),
    "google-bert/bert-base-chinese": (_encoder("bert", 12, 768, 21128), 0.102),
    "hfl/chinese-roberta-wwm-ext-large": (_encoder("bert", 24, 1024, 21128), 0.325),
}


def config_of(name):
    return transformers.AutoConfig.for_model(**MODELS[name][0])
