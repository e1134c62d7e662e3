# What a chat model is told when it parses.
instruction: >-
  Write the Abstract Meaning Representation (AMR) of each text as one graph in PENMAN notation. Use PropBank frames,
  give each node its own variable, and mark negation with :polarity -. Reply with the graph alone.
# Rare words are deliberate: they give away a reply that copies an example.
examples:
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
# A model that rewords descriptions is shown the rule text of `structure`, and `refined` as its answer.
refinement:
  aim: say who does what, and how the parts relate
  structure: >
    (w / want-01 :polarity - :ARG0 (p / person :name (n / name :op1 "Ingrid"))
    :ARG1 (v / varnish-01 :ARG0 p :ARG1 (c / canoe :quant 2)))
  refined: A person named Ingrid does not want something. That thing is to varnish 2 canoes herself.
