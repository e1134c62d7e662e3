instruction: >-
  The interaction gives a type, then its participants in order. Does the sentence state it (valid), state it with the
  participants' roles exchanged (swapped), or not state it (invalid)?
inputs: [sentence, interaction]
structured_inputs: [sentence]
labels: {0: invalid, 1: valid, 2: swapped}
layout: pubmed45
overlap: drop
credit: Pubmed45 (Garg et al. 2016), from sgarg87/big_mech_isi_gg on GitHub
license: its makers' terms, not checked
