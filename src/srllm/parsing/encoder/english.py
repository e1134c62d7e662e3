"""AMR without anchors for the encoder parser: English, and other languages that put spaces between words.

Its training graphs are aligned to their words first. A constant is a node whose concept starts with ``=``. A pronoun
that mentions a node again is learnt as a node of its own with an antecedent, and the two are merged for writing.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import penman

from srllm.matching.graph import amr_triples
from srllm.parsing.alignment import align_words, tokenize, word_forms
from srllm.parsing.encoder.constants import with_alternatives, with_sound_constants
from srllm.parsing.encoder.layout import Anchor, AnchoredGraph, Notation, Piece, Relation
from srllm.parsing.encoder.names import name_parents, with_names, with_whole_names
from srllm.parsing.encoder.vocabulary import spells
from srllm.parsing.sentence_replies import split_sentences
from srllm.parsing.word_forms import lemmas, long_numbers
from srllm.structures.amr.codec import as_penman, plain, read_amr, without_mark, write_amr
from srllm.structures.brackets import Node, quote, walk

_CONCEPT = re.compile(r"[^\W\d_][\w'.-]*")
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_PHRASAL = re.compile(r"[a-z]+-(up|down|in|out|on|off|over|back|away|through|around|about|along|by)-[0-8][0-9]")
_MOST_FORMS, _FEWEST_WORDS = 4, 3
_THIRD_PERSON = ("he", "she", "it", "they")
_PRONOUNS = ("i", "you", "we", *_THIRD_PERSON)
_BEFORE_THEIR_HEAD = ("i", "he", "she", "we", "they", "my", "your", "his", "its", "our", "their")
#: A pronoun takes over a re-entrancy from a parent that is at most this many words away.
_PRONOUN_REACH = 5


def _sentences(text: str) -> list[str]:
    """Corpora have few graphs of several sentences. A stop in quotes or brackets, or after a word or two, ends none."""
    sentences = [""]
    for part in split_sentences(text):
        last = sentences[-1]
        is_open = last.count('"') % 2 or last.count("(") > last.count(")") or last.count("“") > last.count("”")
        if is_open or min(len(last.split()), len(part.split())) < _FEWEST_WORDS:
            sentences[-1] = f"{last} {part}".lstrip()
        else:
            sentences.append(part)
    return sentences


def _read(sentences: Sequence[str], graphs: Sequence[str]) -> list[AnchoredGraph]:
    words = [tokenize(sentence) or [""] for sentence in sentences]
    trees = [penman.Tree(plain(read_amr(as_penman(graph)).node)) for graph in graphs]
    return [_with_mentions(graph) for graph in map(_anchored, align_words(trees, words), words)]


def _anchored(tree: penman.Tree, words: Sequence[str]) -> AnchoredGraph:
    variables = {variable: at for at, (variable, _) in enumerate(walk(tree.node))}
    atoms = [branches[0][1] for _, branches in walk(tree.node)]
    ends = []
    for variable, branches in walk(tree.node):
        for role, target in branches[1:]:
            if (child := variables.get(target if isinstance(target, str) else target[0])) is None:
                child = len(atoms)
                atoms.append(target)
            ends.append((variables[variable], role[1:], child))
    concepts = ["=" * (at >= len(variables)) + without_mark(atom) for at, atom in enumerate(atoms)]
    anchors = [_anchor(atom, words) for atom in atoms]

    def is_spelt(node: int) -> bool:
        return spells(_stems(" ".join(words[piece.word] for piece in anchors[node])), concepts[node])

    # Of several nodes on one word, the first is the one that the word spells: by its letters, or else the deepest.
    order = sorted(range(len(atoms)), key=lambda node: (-len(anchors[node]), not is_spelt(node), -node))
    number = {node: at for at, node in enumerate(order)}
    return AnchoredGraph(
        words,
        [concepts[node] for node in order],
        [anchors[node] for node in order],
        number[0],
        [Relation(number[parent], role, number[child]) for parent, role, child in ends],
    )


def _with_mentions(graph: AnchoredGraph) -> AnchoredGraph:
    """Move each re-entrancy that a nearby pronoun expresses to a new node on that pronoun."""
    concepts, anchors, relations = list(graph.concepts), list(graph.anchors), list(graph.relations)
    corefs, mentions = dict[int, int](), dict[int, int]()
    for _, at, word in sorted(_pronouns_near(graph)):
        child = relations[at].child
        others = replace(graph, relations=relations[:at] + relations[at + 1 :])
        stays = child == graph.root or any(other.child == child for other in _from_the_root(others))
        if stays and child not in corefs and corefs.get(mentions.get(word, -1), child) == child:
            if word not in mentions:
                mentions[word], corefs[len(concepts)] = len(concepts), child
                concepts.append(lemmas(graph.words[word].lower())[0])
                anchors.append((Piece(word, 0, len(graph.words[word])),))
            relations[at] = relations[at]._replace(child=mentions[word])
    return replace(graph, concepts=concepts, anchors=anchors, relations=relations, corefs=corefs)


def _pronouns_near(graph: AnchoredGraph) -> Iterator[tuple[int, int, int]]:
    """A distance, a relation and a free pronoun that could be its child, and is nearer to its parent than that is."""
    places = {node: anchor[0].word for node, anchor in enumerate(graph.anchors) if anchor}
    free = {at: word.lower() for at, word in enumerate(graph.words) if at not in places.values()}
    for at, (parent, _, child, _) in enumerate(graph.relations):
        if parent in places and child in places:
            fitting = (graph.concepts[child],) if graph.concepts[child] in _PRONOUNS else _THIRD_PERSON
            reach = min(_PRONOUN_REACH, abs(places[child] - places[parent]) - 1)
            for word, text in free.items():
                gap = word - places[parent]
                leads = text in _BEFORE_THEIR_HEAD or (text == "her" and word + 1 in places.values())
                if abs(gap) <= reach and lemmas(text)[0] in fitting and not (gap > 0 and leads):
                    yield abs(gap), at, word


def _merged(graph: AnchoredGraph) -> AnchoredGraph:
    """The graph in which each pronoun with an antecedent has handed its relations to it."""

    def first(node: int) -> int:
        while graph.concepts[node] in _PRONOUNS and node in graph.corefs:
            if graph.concepts[graph.corefs[node]].startswith("="):
                break
            node = graph.corefs[node]
        return node

    relations = [Relation(first(parent), role, first(child)) for parent, role, child, _ in graph.relations]
    return replace(graph, root=first(graph.root), relations=[one for one in relations if one.parent != one.child])


def _anchor(atom: str, words: Sequence[str]) -> Anchor:
    """The word of a marked concept or constant, or all the words of a number such as "2.5 million"."""
    value = without_mark(atom)
    if value == atom:
        return ()
    first = int(atom.rpartition(".")[2])
    spans = long_numbers([word.lower() for word in words]) if _NUMBER.fullmatch(value) else ()
    span = next((span for span, number in spans if span[0] == first and number == float(value)), [first])
    return tuple(Piece(word, 0, len(words[word])) for word in span)


def _tree(graph: AnchoredGraph) -> penman.Tree:
    graph, initials = with_whole_names(with_sound_constants(_merged(graph))), Counter[str]()
    nodes: list[Node | str] = []
    for node, concept in enumerate(graph.concepts):
        mark = f"~e.{graph.places[node]}" if graph.places else ""
        if concept.startswith("="):
            nodes.append(concept[1:] + mark)
            continue
        # Not x: a file whose variables are x2, x3 and so on is taken for CAMR.
        initials[initial := concept[0] if re.match("[a-wyz]", concept) else "z"] += 1
        nodes.append((f"{initial}{initials[initial] if initials[initial] > 1 else ''}", [("/", concept + mark)]))
    defined = {graph.root}
    branches: dict[tuple[int, str, str | int], tuple[int, str, Node | str]] = {}
    for parent, role, child, _ in _from_the_root(graph):
        target = nodes[child]
        # Two words may give one node the same constant or the same child, which is one relation.
        key = (parent, role, graph.concepts[child] if isinstance(target, str) else child)
        written = target[0] if child in defined and not isinstance(target, str) else target
        branches.setdefault(key, (parent, f":{role}", written))
        defined.add(child)
    for parent, role, target in sorted(branches.values(), key=lambda branch: _role_order(branch[1])):
        if not isinstance(above := nodes[parent], str):
            above[1].append((role, target))
    return penman.Tree(nodes[graph.root])


def _from_the_root(graph: AnchoredGraph) -> list[Relation]:
    """The relations in an order that defines each node as near the root as it can be."""
    reached, ordered = [graph.root], []
    for node in reached:
        for relation in graph.relations:
            if relation.parent == node:
                ordered.append(relation)
                reached += [relation.child] * (relation.child not in reached)
    return ordered


def _role_order(role: str) -> tuple[int, int]:
    """As annotators write them: the name and the polarity, the numbered roles in order, and then the rest."""
    numbered = re.fullmatch(r":(?:ARG|op|snt)([0-9]+)", role)
    return (1, int(numbered[1])) if numbered else (0 if role in (":name", ":polarity") else 2, 0)


def _stems(text: str) -> dict[str, str]:
    words = text.lower().split()
    if len(words) != 1:
        whole = [number for span, number in long_numbers(words) if len(span) == len(words)]
        return {"number": f"={whole[0]:.15g}"} if whole else {}
    forms = word_forms(text)
    concepts = [form for form in forms if _CONCEPT.fullmatch(form)][:_MOST_FORMS]
    stems = {f"form{at}": form for at, form in enumerate(concepts)}
    if numbers := list(filter(_NUMBER.fullmatch, forms)):
        stems["number"] = f"={numbers[0]}"
    stems |= {"string": f"={quote(text)}", "capital": f"={quote(text.capitalize())}"}
    # "Chinese" names China.
    return stems | {f"name{at}": f"={quote(form.capitalize())}" for at, form in enumerate(concepts[:2])}


def _allows(concept: str, text: str) -> bool:
    """A name must come from its word, and whatever else a rule makes must be a concept or a constant."""
    if concept.startswith('="'):
        is_string = re.fullmatch(r'="(?:[^"\\]|\\.)+"', concept) is not None
        return is_string and any(stem[:5] == concept[:5] for stem in _stems(text).values())
    return bool(re.fullmatch(r"=(?:[-+]|[^\W\d]{3,})", concept) or _CONCEPT.fullmatch(concept)) or bool(
        concept.startswith("=") and _NUMBER.fullmatch(concept[1:])
    )


def _fits(concept: str, words: Sequence[str]) -> bool:
    """A phrasal verb's frame needs its particle, so "stand up" is no ``stand-out-02``. Nor is "baker" a "Baker"."""
    if concept.startswith('="'):
        return concept[2:-1] in words or concept[2:-1].lower() not in words
    particle = _PHRASAL.fullmatch(concept)
    return particle is None or any(particle[1] in word.lower() for word in words)


AMR = Notation(
    words=tokenize,
    read=_read,
    write=lambda graph: write_amr(_tree(graph), one_line=True),
    triples=lambda graph: amr_triples(_tree(graph)).graph,
    stems=_stems,
    allows=_allows,
    empty="thing",
    is_constant=lambda concept: concept.startswith("="),
    fits=_fits,
    sentences=_sentences,
    masked=0.1,
    settle=lambda units, slots, chances: with_names(units, with_alternatives(units, slots), chances),
    sure_parents=name_parents,
)
