"""Tiny random-weight models of the real architectures, with byte-level tokenizers and each family's template quirks."""

import string

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

# Like Llama 3: the template writes BOS, the tokenizer adds another, the turn ends with a token that is not EOS, there
# is no padding token, and the date is today's.
HEADERS = """\
{{- bos_token }}
{%- if date_string is not defined %}{%- set date_string = strftime_now('%f') %}{%- endif %}
{{- date_string }}
{%- for message in messages %}{{- '<|start|>' + message.role + '\\n' + message.content + '<|end|>' }}{%- endfor %}
{%- if add_generation_prompt %}{{- '<|start|>assistant\\n' }}{%- endif %}"""

# Like Qwen2: a newline follows the end token.
CHATML = """\
{%- for message in messages %}{{- '<|start|>' + message.role + '\\n' + message.content + '<|end|>\\n' }}{%- endfor %}
{%- if add_generation_prompt %}{{- '<|start|>assistant\\n' }}{%- endif %}"""

# Like Qwen3: a final answer gets an empty thinking block, but a prompt gets one only if thinking is switched off.
THINKING = """\
{%- for message in messages %}
    {{- '<|start|>' + message.role + '\\n' }}
    {%- if message.role == 'assistant' and loop.last %}{{- '<think>\\n\\n</think>\\n\\n' }}{%- endif %}
    {{- message.content + '<|end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}
    {{- '<|start|>assistant\\n' }}
    {%- if enable_thinking is false %}{{- '<think>\\n\\n</think>\\n\\n' }}{%- endif %}
{%- endif %}"""

FAMILIES = {"llama": HEADERS, "qwen2": CHATML, "qwen3": THINKING}


def tiny_tokenizer(template=CHATML, pad_token=None):
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({symbol: index for index, symbol in enumerate(alphabet)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(["<s>", "</s>", "<|start|>", "<|end|>"])
    backend.add_tokens(["<think>", "</think>"])
    backend.post_processor = processors.TemplateProcessing(
        single="<s> $A", special_tokens=[("<s>", backend.token_to_id("<s>"))]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", eos_token="</s>", pad_token=pad_token, chat_template=template
    )


def save_tiny_model(folder, family="llama", **settings):
    """Write a model and its tokenizer to ``folder``, and return the folder's path as text."""
    tokenizer = tiny_tokenizer(FAMILIES[family], pad_token=None if family == "llama" else "<|end|>")
    defaults = {
        "vocab_size": len(tokenizer) + 10,
        "hidden_size": 64,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "head_dim": 32,
        "max_position_embeddings": 4096,
        "initializer_range": 0.1,
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
    }
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **defaults | settings)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_tiny_t5(folder, words=()):
    """Like Flan-T5, it has a head of its own although its config says otherwise, and cannot spell every character."""
    pieces = ["<pad>", "</s>", "<unk>", "▁", *string.ascii_letters, *string.digits, *'().,:_-"/']
    pieces += [f"▁{word}" for word in dict.fromkeys(["(", *words])]
    tokenizer = transformers.T5Tokenizer([(piece, -1.0) for piece in pieces], extra_ids=0)
    sizes = {"d_model": 64, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 4, "dropout_rate": 0.0}
    torch.manual_seed(0)
    config = transformers.T5Config(vocab_size=len(pieces), decoder_start_token_id=0, tie_word_embeddings=False, **sizes)
    network = transformers.T5ForConditionalGeneration(config)
    network.lm_head.weight = torch.nn.Parameter(torch.randn(len(pieces), 64) / 8)
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_tiny_encoder(folder, family="roberta", **settings):
    """A random encoder whose tokenizer, one token a byte, has no model_max_length."""
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    transformers.RobertaTokenizer(vocab={token: n for n, token in enumerate(tokens)}, merges=[]).save_pretrained(folder)
    defaults = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 3}
    defaults |= {"max_position_embeddings": 130, "initializer_range": 0.5}
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokens), **defaults | settings)
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)
