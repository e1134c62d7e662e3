instruction: Translate the English sentence into German.
inputs: [english]
label: german
metric: bleu
dataset: {path: wmt/wmt16, name: de-en}
layout: parallel
columns: {en: english, de: german}
overlap: drop
credit: WMT16 news translation (Bojar et al. 2016)
