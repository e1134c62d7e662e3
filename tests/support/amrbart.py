"""AMRBART's vocabulary, rebuilt or made up, and a tiny BART that is trained on it until it knows a few graphs."""

import json
import shutil

import torch
import transformers
from huggingface_hub import hf_hub_download
from tokenizers.pre_tokenizers import ByteLevel

from srllm.models.amrbart import AmrBartFormat
from srllm.models.checkpoint import find_checkpoint

#: Between them: a re-entrancy, a repeated trigram, a mask, a name outside ASCII, and a frame that has no entry.
PAIRS = {
    "The owl wants to sleep.": "(z0 / want-01 :ARG0 (z1 / owl) :ARG1 (z2 / sleep-01 :ARG0 z1))",
    "ENTITY1 does not sing.": '(z0 / sing-01 :polarity - :ARG0 (z1 / person :name (z2 / name :op1 "ENTITY1")))',
    "Åsa yodels.": '(z0 / yodel-01 :ARG0 (z1 / person :name (z2 / name :op1 "Åsa")))',
    "A very old grey fox.": "(z0 / fox :mod (z1 / grey) :mod (z2 / old :degree (z3 / very :polarity +)))",
}


def asking(text):
    return [{"role": "user", "content": text}]


def save_made_up_vocabulary(folder, without=()):
    """Bytes, three merges and a few AMR entries, in AMRBART's layout but with other ids. Returns its size."""
    merges = ["Ġ (", "Ġ )", "Ġ :"]
    words = ["want-01", ":ARG0", ":ARG1", ":op1", ":mod", ":name", ":wiki", ":consist-of", "<lit>", "</lit>"]
    words += [f"<pointer:{number}>" for number in range(6)]
    entries = ["<s>", "<pad>", "</s>", "<unk>", *sorted(ByteLevel.alphabet()), *(m.replace(" ", "") for m in merges)]
    entries += ["<mask>", "-01", "-16", "-of", *(f"Ġ{word}" for word in words), "<AMR>", "</AMR>"]
    (folder / "merges.txt").write_text("\n".join(["#version: 0.2", *merges, ""]), encoding="utf-8")
    return _save_entries(folder, [entry for entry in entries if entry not in without])


def save_real_vocabulary(folder, shared):
    """RoBERTa's entries, which are BART's, and then AMRBART's. One that is listed twice takes its later place."""
    shutil.copy(hf_hub_download("FacebookAI/roberta-base", "merges.txt"), folder / "merges.txt")
    shutil.copy(hf_hub_download("FacebookAI/roberta-base", "vocab.json"), folder / "vocab.json")
    stock = json.loads((folder / "vocab.json").read_text(encoding="utf-8"))
    listed = json.loads((shared / "data/amrbart/additional-tokens.json").read_text(encoding="utf-8"))
    places = stock | {entry: place for place, entry in enumerate(listed, len(stock)) if entry not in stock}
    return _save_entries(folder, sorted(places, key=places.get))


def _save_entries(folder, entries):
    (folder / "vocab.json").write_text(json.dumps({entry: n for n, entry in enumerate(entries)}), encoding="utf-8")
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "AMRBartTokenizer"}')
    return len(entries)


def save_config(folder, size):
    """Returns the arguments of ``is_amrbart`` and ``AmrBartFormat``."""
    shape = {"layers": 1, "attention_heads": 4, "ffn_dim": 64}
    sides = {f"{side}_{key}": value for side in ("encoder", "decoder") for key, value in shape.items()}
    config = transformers.BartConfig(vocab_size=size, d_model=32, dropout=0.0, init_std=0.1, **sides)
    config.save_pretrained(folder)
    return find_checkpoint(str(folder)), config


def save_trained_bart(folder, size, steps=120):
    """Teach a BART ``PAIRS`` in both directions, with the vocabulary in ``folder``. Returns the folder as text."""
    checkpoint, config = save_config(folder, size)
    form = AmrBartFormat(checkpoint, config)
    rows = [(asking(source), target) for pair in PAIRS.items() for source, target in (pair, pair[::-1])]
    labels = [form.target_ids(*row) for row in rows]
    starts = [[form.start_and_stop(prompt)[0], *ids[:-1]] for (prompt, _), ids in zip(rows, labels, strict=True)]
    inputs = _padded(form.prompt_ids([prompt for prompt, _ in rows]), form.pad_id)
    shifted, wanted = _padded(starts, form.pad_id), _padded(labels, form.pad_id)
    real = wanted != form.pad_id

    torch.manual_seed(0)
    network = transformers.BartForConditionalGeneration(config)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.01, betas=(0.9, 0.95), fused=True)
    for _ in range(steps):
        states = network.model(inputs, inputs != form.pad_id, shifted).last_hidden_state
        torch.nn.functional.cross_entropy(network.lm_head(states[real]), wanted[real]).backward()
        optimiser.step()
        optimiser.zero_grad()
    network.save_pretrained(folder)
    _inherit_bart_large_s_decoding(folder)
    return str(folder)


def _padded(rows, pad_id):
    return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=pad_id)


def _inherit_bart_large_s_decoding(folder):
    """As transformers 4 wrote them, in config.json. No graph can be written under these settings."""
    (folder / "generation_config.json").unlink()
    settings = {"no_repeat_ngram_size": 3, "forced_bos_token_id": 0, "forced_eos_token_id": 2, "num_beams": 4}
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | settings))
