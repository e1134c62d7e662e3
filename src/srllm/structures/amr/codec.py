"""Reading, repairing, checking and writing English AMR. A graph is a ``penman.Tree``.

Three notations are read: PENMAN; the pointers of SPRING and AMRBART; and one line without variables, which is shorter
and easier for a small model to learn.

    ( <pointer:0> try-01 :ARG0 ( <pointer:1> owl ) :ARG1 ( <pointer:2> hunt-01 :ARG0 <pointer:1> ) )
    ( try-01 :ARG0 ( owl) :ARG1 ( hunt-01 :ARG0 owl))

In the last, a re-entrancy is its node's concept, with ``_2`` for the second node of that concept, and so on. The space
after a bracket makes a concept the same token as the word in the sentence.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import penman

from srllm.core.errors import InputError
from srllm.structures.brackets import AMR, Branch, Node, concept_of, parse, quote, unquote, walk, without_empty_nodes
from srllm.structures.items import Item, as_item, is_tuples, unescaped, write_metadata
from srllm.structures.model_output import graph_start
from srllm.structures.repairs import Checked, Faults, Finding, Reading, quoted, strictly, tolerantly

# Any other bare symbol, such as "imperative" or "-", is a constant.
_VARIABLE = re.compile(r"[a-z][0-9]*|[a-z]{2}[0-9]+|s[0-9]+[a-z][0-9]*")
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"|[()]|:?[^\s():]+|\S')
_CONSTANT = re.compile(r'".*|[-+]|[-+.]?[0-9].*|imperative|expressive|interrogative', re.DOTALL)
_SENTENCE_PREFIX = re.compile(r"s[0-9]++(?=[a-z])")
_REFERENCE = re.compile(rf"(?!(?:{_CONSTANT.pattern})\Z).+", re.DOTALL)
_POINTER = re.compile(r"(\(\s*+)?<(?:pointer:|R)([0-9]++)>")
_LITERAL = re.compile(r"(:wiki\s*+)?<lit>((?:(?!</?lit>|<pointer:).)*+)</lit>")
_SPECIAL_TOKEN = re.compile(r"</?(?:s|AMR|pad)>")
_HAS_VARIABLES = re.compile(r'\(\s*+[^\s"()/:]++\s*+/')
#: A model that loops can define one variable a thousand times, and comparing every pair would take minutes.
_MOST_COMPARED = 4


def read_amr(source: Item | str) -> penman.Tree:
    """Read a reference. Any fault raises an :class:`InputError` with its line."""
    return strictly(_read, as_item(source))


def repair_amr(source: Item | str, *, keep_undefined: bool = False) -> Reading[penman.Tree]:
    """Read model output: any string gives a valid tree and its repairs, or the reason why it cannot.

    A relation to an undefined variable is left out. With ``keep_undefined`` the variable becomes a constant, so that a
    scorer counts the wrong relation against precision, as the ``smatch`` package does.
    """
    return tolerantly(lambda faults: _read(faults, keep_undefined), as_item(source))


def write_amr(tree: penman.Tree, *, one_line: bool = False) -> str:
    """Indented text below its metadata; or the graph alone on one line. There is no final newline."""
    graph = penman.format(penman.Tree(tree.node), indent=None if one_line else 6)
    return graph if one_line else write_metadata(tree.metadata) + graph


def without_mark(atom: str) -> str:
    """A role, concept or constant less its alignment mark, ``~e.2``."""
    return atom[: atom.rfind('"') + 1] if atom.startswith('"') else atom.partition("~")[0]


def plain(node: Node, *, wiki: bool = False) -> Node:
    """A copy without alignment marks, and without :wiki unless it is asked for."""
    branches: list[Branch] = []
    for marked, target in node[1]:
        role = marked.partition("~")[0]
        if not isinstance(target, str):
            branches.append((role, plain(target, wiki=wiki)))
        elif wiki or role != ":wiki":
            branches.append((role, without_mark(target) if "~" in target else target))
    return node[0], branches


def _read(faults: Faults, keep_undefined: bool = False) -> penman.Tree:
    if is_tuples(faults.item.text):
        raise InputError("these are CAMR tuples, not PENMAN. Use align_smatch, or `srllm convert --to penman`.")
    notation = amr_notation(faults.item.text)
    if (text := _as_penman(faults.item.text, notation)) != faults.item.text:
        faults.item = replace(faults.item, text=text)
    variable = _REFERENCE if notation == "short" else _VARIABLE
    parsed = parse(faults, AMR)
    root = parsed.subtrees[0]
    defined = {name for name, branches in parsed.subtrees if name and branches and branches[0][0] == "/"}
    if len(defined) < len(parsed.subtrees) or any(_is_undefined(atom, defined, variable) for atom in parsed.atoms):
        fresh = _fresh_variables({name for name, _ in parsed.subtrees} | set(map(without_mark, parsed.atoms)))
        root = without_empty_nodes(_completed(root, _concepts(parsed.subtrees), fresh, faults), faults)
        root = _defined_once(root, fresh, faults)
        _mend_undefined(root, faults, variable, keep_undefined)
    return penman.Tree(root, dict(faults.item.metadata))


def _is_undefined(atom: str, defined: set[str], variable: re.Pattern[str]) -> bool:
    return atom not in defined and (bare := atom.partition("~")[0]) not in defined and bool(variable.fullmatch(bare))


def _fresh_variables(taken: set[str]) -> Iterator[str]:
    return (f"z{number}" for number in itertools.count(1) if f"z{number}" not in taken)


def _concepts(subtrees: list[Node]) -> dict[str, str]:
    return {subtree[0]: concept for subtree in reversed(subtrees) if subtree[0] and (concept := concept_of(subtree))}


def _completed(subtree: Node, concepts: dict[str, str], fresh: Iterator[str], faults: Faults) -> Node:
    """Supply the half of ``variable / concept`` that the text itself settles."""
    variable, branches = subtree
    if concept := concept_of(subtree):
        if not variable:
            faults.add("bad-variable", f"{quoted(concept)} has no variable", "gave it one", faults.last(concept))
            variable = next(fresh)
    elif variable in concepts:
        branches = [("/", concepts[variable]), *branches]
    elif variable and not _VARIABLE.fullmatch(variable):
        faults.add("bad-variable", f"{quoted(variable)} has no variable", "gave it one", faults.last(variable))
        variable, branches = next(fresh), [("/", variable), *branches]
    return variable, [
        (role, target if isinstance(target, str) else _completed(target, concepts, fresh, faults))
        for role, target in branches
    ]


def _defined_once(root: Node, fresh: Iterator[str], faults: Faults) -> Node:
    """The graph with one definition for each variable.

    A second definition is a re-entrancy if it agrees with an earlier one, and otherwise another node. Below such a
    node, the variable means that node.
    """
    # The nodes of each variable and concept: as each was first written, and as it is rebuilt.
    nodes: defaultdict[tuple[str, str], list[tuple[Node, Node]]] = defaultdict(list)
    variables: set[str] = set()

    def rebuilt(subtree: Node, meant: dict[str, str]) -> Node | str:
        variable, (concept, *branches) = subtree
        alike = nodes[variable, without_mark(concept[1])]
        earlier = next((node for written, node in alike[:_MOST_COMPARED] if _agree(written, subtree)), None)
        if variable in variables:
            action = "made them one node" if earlier else "renamed the second"
            faults.add("redefined-variable", f"{quoted(variable)} is defined twice", action, faults.last(variable))
        node = earlier or (next(fresh) if variable in variables else variable, [concept])
        variables.add(variable)
        if not earlier:
            alike.append((subtree, node))
        if meant or node[0] != variable:
            meant = meant | {variable: node[0]}
        for role, target in branches:
            node[1].append((role, meant.get(target, target) if isinstance(target, str) else rebuilt(target, meant)))
        return node[0] if earlier else node

    rebuilt(root, {})
    return next(iter(nodes.values()))[0][1]


def _agree(first: Node | str, second: Node | str) -> bool:
    """Whether two targets can be one: they have one concept, and no role that they only fill in different ways."""
    if isinstance(first, str) or isinstance(second, str):
        return len({without_mark(each) if isinstance(each, str) else each[0] for each in (first, second)}) == 1
    if without_mark(concept_of(first) or "") != without_mark(concept_of(second) or ""):
        return False
    fillers = defaultdict(list)
    for role, target in first[1][1:]:
        fillers[without_mark(role)].append(target)
    shared, agreed = set(), set()
    for marked, target in second[1][1:]:
        for filler in fillers[role := without_mark(marked)][:_MOST_COMPARED]:
            shared.add(role)
            if role in agreed or _agree(filler, target):
                agreed.add(role)
                break
    return shared == agreed


def _mend_undefined(root: Node, faults: Faults, variable: re.Pattern[str], keep: bool) -> None:
    """Leave out each relation to an undefined variable or, with ``keep``, only report it.

    In UMR, a variable with another sentence's number is defined in that sentence, and so stays as it is.
    """
    defined = {name for name, _ in walk(root)}
    if own := _SENTENCE_PREFIX.match(root[0]):
        atoms = (target for _, branches in walk(root) for _, target in branches if isinstance(target, str))
        defined |= {atom for atom in atoms if (other := _SENTENCE_PREFIX.match(atom)) and other[0] != own[0]}
    for _, branches in walk(root):
        for role, target in branches[1:]:
            if isinstance(target, str) and _is_undefined(target, defined, variable):
                problem = f"the variable {quoted(target)} is not defined"
                action = "made it a constant" if keep else f"left out its {role}"
                faults.add("undefined-variable", problem, action, faults.last(target))
                at = branches.index((role, target))
                branches[at : at + 1] = [(role, quote(without_mark(target)))] if keep else []


def write_graph(tree: penman.Tree, *, variables: bool, wiki: bool = False) -> str:
    """One line for a model to read or write, without alignment marks: PENMAN, or the form without variables."""
    root = plain(tree.node, wiki=wiki)
    if variables:
        return write_amr(penman.Tree(root), one_line=True)
    references = _references([(variable, branches[0][1]) for variable, branches in walk(root)])

    def written(subtree: Node) -> str:
        (_, concept), *branches = subtree[1]
        parts = [f"( {concept}"]
        for role, target in branches:
            parts.append(f"{role} {atom(target) if isinstance(target, str) else written(target)}")
        return " ".join(parts) + ")"

    def atom(value: str) -> str:
        # Any other bare symbol would be read back as a node.
        return references.get(value) or (value if _CONSTANT.fullmatch(value) else f'"{value}"')

    return written(root)


def write_pointers(tree: penman.Tree) -> str:
    """One line in the notation of SPRING and AMRBART."""
    root = plain(tree.node, wiki=True)
    pointers = {variable: f"<pointer:{number}>" for number, (variable, _) in enumerate(walk(root))}

    def written(target: Node | str) -> str:
        if isinstance(target, str):
            return f"<lit> {unquote(target)} </lit>" if target.startswith('"') else pointers.get(target, target)
        variable, ((_, concept), *branches) = target
        return " ".join(["(", pointers[variable], concept, *(f"{role} {written(end)}" for role, end in branches), ")"])

    return written(root)


def read_graph(text: str) -> Reading[penman.Tree]:
    """As :func:`repair_amr`."""
    return repair_amr(text)


def amr_notation(text: str) -> Literal["penman", "pointers", "short"]:
    """The notation of a graph. ``short`` is the form without variables, and text without a graph is ``penman``."""
    if _HAS_VARIABLES.match(text):
        return "penman"
    if any(found[1] for found in _POINTER.finditer(text)):
        return "pointers"
    try:
        graph = text[graph_start(text) :].lstrip()
    except InputError:
        return "penman"
    has_variables = not graph.startswith("(") or _HAS_VARIABLES.search(re.sub(r'"[^"\n]*"', "", graph))
    return "penman" if has_variables else "short"


def as_penman(text: str) -> str:
    """A graph of any notation as PENMAN, on the same lines. Its faults stay."""
    return _as_penman(text, amr_notation(text))


def _as_penman(text: str, notation: str) -> str:
    text = unescaped(text)
    if notation == "short":
        start = graph_start(text)
        return text[:start] + _with_variables(text[start:])
    if notation == "pointers":
        text = _POINTER.sub(lambda found: f"(z{found[2]} /" if found[1] else f"z{found[2]}", text)
        return _LITERAL.sub(_string, _SPECIAL_TOKEN.sub("", text))
    return text


def _string(literal: re.Match[str]) -> str:
    """A ``<lit>`` as a quoted string. These models write the underscores of a Wikipedia title as spaces."""
    return f":wiki {quote('_'.join(literal[2].split()))}" if literal[1] else quote(literal[2].strip())


def _with_variables(text: str) -> str:
    tokens = _TOKEN.findall(text)
    nodes = [at for at in range(1, len(tokens)) if tokens[at - 1] == "(" and tokens[at][0] not in "():"]
    references = _references([(f"z{number}", tokens[at]) for number, at in enumerate(nodes, 1)])
    variables = {reference: variable for variable, reference in references.items()}
    written = [
        variables.get(token, token) if before.startswith(":") else token
        for before, token in itertools.pairwise(["", *tokens])
    ]
    for number, at in enumerate(nodes, 1):
        written[at] = f"z{number} / {tokens[at]}"
    pieces = iter(written)
    return _TOKEN.sub(lambda _: next(pieces), text)


def _references(concepts: list[tuple[str, str]]) -> dict[str, str]:
    """What stands for each variable, given the variables with their concepts in the order of the text."""
    seen: defaultdict[str, int] = defaultdict(int)
    references: dict[str, str] = {}
    for variable, concept in concepts:
        seen[concept] += 1
        if _CONSTANT.fullmatch(concept):  # alone, it would be read as that constant
            references[variable] = f"_{len(references) + 1}"
        elif seen[concept] > 1 or re.search(r"_[0-9]+\Z", concept):
            references[variable] = f"{concept}_{seen[concept]}"
        else:
            references[variable] = concept
    return references


def check_amr(tree: penman.Tree) -> Checked[penman.Tree]:
    findings: list[Finding] = []
    return Checked(penman.Tree(_checked(tree.node, findings), dict(tree.metadata)), tuple(findings))


def _checked(subtree: Node, findings: list[Finding]) -> Node:
    variable, (concept, *branches) = subtree
    kept: list[Branch] = [concept]
    # A node's definition is never the copy that goes, since its own relations would go with it.
    seen = {(without_mark(role), target[0]) for role, target in branches if not isinstance(target, str)}
    for role, target in branches:
        if not isinstance(target, str):
            kept.append((role, _checked(target, findings)))
            continue
        relation = name, value = without_mark(role), without_mark(target)
        if value == variable:
            findings.append(Finding("self-loop", f"{variable} is its own {name}", "left the relation out"))
        elif relation in seen:
            findings.append(Finding("repeated-relation", f"{variable} has {name} {value} twice", "kept one"))
        else:
            seen.add(relation)
            kept.append((role, target))
    return variable, kept
