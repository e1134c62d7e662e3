# What a chat model is told when it parses.
instruction: >-
  Write the dependency tree of each text: relation(head-position, word-position) for every word, in order, with ROOT-0
  as the head of the main word. Count from 1 in each sentence, and give each sentence a line. Reply with the trees alone.
examples:
  - text: Two herons waded.
    structure: nummod(herons-2, Two-1) nsubj(waded-3, herons-2) root(ROOT-0, waded-3) punct(waded-3, .-4)
  - text: The kiln cracked. Was it empty?
    structure: >
      det(kiln-2, The-1) nsubj(cracked-3, kiln-2) root(ROOT-0, cracked-3) punct(cracked-3, .-4)
      root(ROOT-0, Was-1) nsubj(Was-1, it-2) acomp(Was-1, empty-3) punct(Was-1, ?-4)
  - text: Ingrid didn't varnish it.
    structure: >
      nsubj(varnish-4, Ingrid-1) aux(varnish-4, did-2) neg(varnish-4, n't-3) root(ROOT-0, varnish-4)
      dobj(varnish-4, it-5) punct(varnish-4, .-6)
# A model that rewords descriptions is shown the rule text of `structure`, and `refined` as its answer.
refinement:
  aim: say which word depends on which, and how
  structure: nsubj(varnished-3, Ingrid-2) advmod(varnished-3, Then-1) root(ROOT-0, varnished-3) nummod(canoes-5, 2-4) dobj(varnished-3, canoes-5)
  refined: >-
    The main word, "varnished", has the subject "Ingrid", the modifier "Then" and the object "canoes", which "2" modifies.
