instruction: Give the initials of the words of each text.
examples:
  - {text: Herons wade., structure: <H W>}
refinement: {aim: list the initials, structure: <H W>, refined: The initials are H and W.}
