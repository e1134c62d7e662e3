# Rare words are deliberate: they give away a reply that copies an example.
amr:
  - text: Ingrid does not want to varnish the canoe.
    structure: >
      (w / want-01 :polarity - :ARG0 (p / person :name (n / name :op1 "Ingrid"))
      :ARG1 (v / varnish-01 :ARG0 p :ARG1 (c / canoe)))
  - text: The kiln cracked. Was it empty?
    structure: >
      (m / multi-sentence :snt1 (c / crack-01 :ARG1 (k / kiln))
      :snt2 (e / empty-02 :ARG1 k :polarity (a / amr-unknown)))
  - text: Two herons waded in the shallow lagoon at dusk.
    structure: >
      (w / wade-01 :ARG0 (h / heron :quant 2) :location (l / lagoon :mod (s / shallow))
      :time (d / date-entity :dayperiod (d2 / dusk)))
pst:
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
fol:
  - text: Every heron that wades is famished.
    structure: ∀x (Heron(x) ∧ Wades(x) → Famished(x))
  - text: Ingrid varnished a canoe. She is not a welder.
    structure: |
      ∃x (Canoe(x) ∧ Varnished(ingrid, x))
      ¬Welder(ingrid)
  - text: No kiln is portable or inflatable.
    structure: ¬∃x (Kiln(x) ∧ (Portable(x) ∨ Inflatable(x)))
