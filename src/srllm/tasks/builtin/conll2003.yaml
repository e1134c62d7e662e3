instruction: List the named entities in the sentence.
inputs: [sentence]
label: ner_tags
metric: entity_f1
labels: {PER: person, ORG: organization, LOC: location, MISC: miscellaneous}
dataset: lhoestq/conll2003
layout: conll
columns: {tokens: sentence}
overlap: drop
credit: CoNLL-2003 (Tjong Kim Sang and De Meulder 2003)
license: its makers' terms, not checked
