# What a chat model is told when it parses.
instruction: >-
  Translate each text into first-order logic: one formula a line for each sentence, using ∀ ∃ ¬ ∧ ∨ → ↔. Name
  predicates and constants after the words of the text. Reply with the formulas alone.
# Rare words are deliberate: they give away a reply that copies an example.
examples:
  - text: Every heron that wades is famished.
    structure: ∀x (Heron(x) ∧ Wades(x) → Famished(x))
  - text: Ingrid varnished a canoe. She is not a welder.
    structure: |
      ∃x (Canoe(x) ∧ Varnished(ingrid, x))
      ¬Welder(ingrid)
  - text: No kiln is portable or inflatable.
    structure: ¬∃x (Kiln(x) ∧ (Portable(x) ∨ Inflatable(x)))
# A model that rewords descriptions is shown the rule text of `structure`, and `refined` as its answer.
refinement:
  aim: state the same conditions in everyday words, without variables
  structure: ∀x (Canoe(x) ∧ Owns(ingrid, x) → ¬Varnished(x))
  refined: If Ingrid owns a canoe, then that canoe is not varnished.
