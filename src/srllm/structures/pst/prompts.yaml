# What a chat model is told when it parses.
instruction: >-
  Write the phrase structure tree of each text in brackets, with Penn Treebank tags: one tree for each sentence. The
  leaves are the words of the text, all of them and in order. Reply with the trees alone.
# Rare words are deliberate: they give away a reply that copies an example.
examples:
  - text: Two herons waded in the shallow lagoon.
    structure: >
      (ROOT (S (NP (CD Two) (NNS herons))
      (VP (VBD waded) (PP (IN in) (NP (DT the) (JJ shallow) (NN lagoon)))) (. .)))
  - text: The kiln cracked. Was it empty?
    structure: >
      (ROOT (S (NP (DT The) (NN kiln)) (VP (VBD cracked)) (. .)))
      (ROOT (SQ (VBD Was) (NP (PRP it)) (ADJP (JJ empty)) (. ?)))
  - text: Ingrid says that she didn't varnish it.
    structure: >
      (ROOT (S (NP (NNP Ingrid)) (VP (VBZ says) (SBAR (IN that)
      (S (NP (PRP she)) (VP (VBD did) (RB n't) (VP (VB varnish) (NP (PRP it))))))) (. .)))
# A model that rewords descriptions is shown the rule text of `structure`, and `refined` as its answer.
refinement:
  aim: give the sentence and the part that each phrase plays in it
  structure: (ROOT (S (NP (NNP Ingrid)) (VP (VBD varnished) (NP (CD 2) (NNS canoes))) (. .)))
  refined: >-
    The sentence is "Ingrid varnished 2 canoes." Its subject is the noun phrase "Ingrid". The verb phrase has the
    past-tense verb "varnished" and its object, the noun phrase "2 canoes".
