# The model is shown the rule text of `structure`, and `refined` as its answer.
amr:
  aim: say who does what, and how the parts relate
  structure: >
    (w / want-01 :polarity - :ARG0 (p / person :name (n / name :op1 "Ingrid"))
    :ARG1 (v / varnish-01 :ARG0 p :ARG1 (c / canoe :quant 2)))
  refined: A person named Ingrid does not want something. That thing is to varnish 2 canoes herself.
pst:
  aim: give the sentence and the part that each phrase plays in it
  structure: (ROOT (S (NP (NNP Ingrid)) (VP (VBD varnished) (NP (CD 2) (NNS canoes))) (. .)))
  refined: >-
    The sentence is "Ingrid varnished 2 canoes." Its subject is the noun phrase "Ingrid". The verb phrase has the
    past-tense verb "varnished" and its object, the noun phrase "2 canoes".
fol:
  aim: state the same conditions in everyday words, without variables
  structure: ∀x (Canoe(x) ∧ Owns(ingrid, x) → ¬Varnished(x))
  refined: If Ingrid owns a canoe, then that canoe is not varnished.
