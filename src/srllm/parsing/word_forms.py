"""Splitting a sentence into words, and the ways in which AMR may spell each word."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import simplemma

from srllm.structures.english import word_list

# Python's \w leaves out combining marks, in which accents and the vowels of Indian scripts and of Thai are written.
_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0e4e])"
_TOKEN = re.compile(
    rf"""
    (?:https?://|www\.)\S*[\w/]
    | [\w.+-]{{1,64}}@\w[\w-]*(?:\.[\w-]+)+
    | (?<!\S)[-−]\d+(?:[.,]\d+)*
    | \d+(?:[.,:]\d+)+
    | \d+(?=(?:[ap]m|k[mg]|[cm]m|m[gl]|mph|lbs?|ft|bn)\b)
    | (?:[a-z]\.){{2,}}(?!{_LETTER})
    | [a-z]+?(?=n['’]t\b) | n['’]t\b | can(?=not\b)
    | (?<![^\w\s.])['’](?:s|re|ve|ll|d|m)\b
    | {_LETTER}+(?:['’](?!(?:s|re|ve|ll|d|m)\b){_LETTER}+)*
    | \.{{2,}} | -{{2,}} | \S
    """,
    re.IGNORECASE | re.VERBOSE,
)


def _table(text: str) -> dict[str, tuple[str, ...]]:
    """``"a,b:x,y"`` gives each of the words a and b the forms x and y."""
    entries = (entry.split(":") for entry in text.split())
    return {word: tuple(forms.split(",")) for words, forms in entries for word in words.split(",")}


#: Where the dictionary's one lemma is not AMR's, or not the only one.
_LEMMAS = _table("""
    me,my,myself:i mine:i,mine him,his,himself:he her,hers,herself:she its,itself:it us,our,ours,ourselves:we
    your,yours,yourself,yourselves:you them,their,theirs,themselves:they people:person,people men:man
    left:leave,left felt:feel,felt lay:lie,lay rose:rise,rose ground:ground,grind bit:bit,bite wound:wound,wind
    saw:see,saw found:find,found born,borne:bear lives:life,live leaves:leave,leaf media:media,medium
    better,best:good,well worse,worst:bad further,farther,furthest,farthest:far thought:think,thought
    bigger:big shot:shoot,shot drunk:drink,drunk lit:light bound:bind,bound spoke:speak fell:fall
    broke:break stuck:stick gone:go won:win shook:shake bent:bend dove:dive,dove singing:sing latest:late,last
""")
#: Derivations that no ending explains.
_ROOTS = _table("""
    life:live death,dead,deadly:die birth:bear belief:believe proof:prove choice:choose loss:lose sale:sell
    speech:speak flight:fly sight:see gift:give song:sing food:feed blood:bleed growth:grow strength:strong
    length:long depth:deep width:wide height:high,height truth:true true,truly:truth heat:hot weight:weigh
    knowledge:know advice:advise success,successful:succeed response:respond analysis:analyze pride:proud
    complaint:complain behavior,behaviour:behave theft,thief:steal service:serve laughter:laugh hatred:hate
    pleasure,pleasant:please anger,angry:anger hungry:hunger beautiful:beauty ability:able,capable able:capable
    well:good asleep:sleep alive:live afraid:fear awake:wake relief:relieve grief:grieve breath:breathe
    solution:solve threat:threaten seat,seated:sit criticism,critic:criticize emphasis:emphasize
""")
#: A name's adjective stands for the name, as in ``country :name (name :op1 "France")``.
_PLACES = _table("""
    chinese:china french:france british,briton:britain english:england german:germany spanish:spain dutch:netherlands
    italian:italy canadian:canada mexican:mexico swiss:switzerland swedish:sweden danish:denmark irish:ireland
    greek:greece turkish:turkey polish:poland finnish:finland norwegian:norway scottish:scotland welsh:wales
    portuguese:portugal lebanese:lebanon thai:thailand afghan:afghanistan ukrainian:ukraine palestinian:palestine
    european:europe belgian:belgium hungarian:hungary filipino:philippines argentine:argentina somali:somalia
    japanese:japan vietnamese:vietnam taiwanese:taiwan sudanese:sudan burmese:burma iranian:iran egyptian:egypt
    brazilian:brazil jordanian:jordan israeli:israel iraqi:iraq pakistani:pakistan yemeni:yemen kuwaiti:kuwait
    bangladeshi:bangladesh peruvian:peru chilean:chile tibetan:tibet muslim,islamic:islam jewish,jew:judaism
""")
_UNITS = _table("""
    km:kilometer kg:kilogram cm:centimeter mm:millimeter mg:milligram ml:milliliter lb,lbs:pound ft:foot
    hr,hrs:hour min,mins:minute $:dollar £:pound €:euro ¥:yen &:and tv:television
""")
_SMALL_NUMBERS = word_list("""zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""")
_TENS = word_list("twenty thirty forty fifty sixty seventy eighty ninety")
_ORDINALS = word_list("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth")
_MONTHS = word_list("january february march april may june july august september october november december")
CARDINALS = {
    **{word: number for number, word in enumerate(_SMALL_NUMBERS)},
    **{word: 10 * number for number, word in enumerate(_TENS, 2)},
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}
_NUMBERS = {
    **CARDINALS,
    **{f"{word}th": number for word, number in CARDINALS.items() if number > 12},
    **{word: number for number, word in enumerate(_ORDINALS, 1)},
    **{word: number for number, month in enumerate(_MONTHS, 1) for word in (month, month[:3])},
    "sept": 9,
    "once": 1,
    "twice": 2,
}
_SELDOM_NUMBERS = ("may", "once", "mar")
_NUMERAL = re.compile(r"([-−]?\d[\d,]*(?:\.\d+)?)(?:st|nd|rd|th|s)?")
_INFLECTIONS = _table("ies,ied,ier,iest:y ing,ed:e, es:e, s: est:e,")
#: An ending, and what may stand in its place in the word that it derives from.
_DERIVATIONS = _table("""
    ily,iness,iful,ier,iest,ial,iance,iage,ious:y ically:ic,ical bly:ble ly:,le ness,ment,ful,ship,hood,less:
    ication:y,icate ization,isation:ize ation:ate,e, ition:e,,ish ution:ute,ve uction:uce,uct ption:be,ve,pt,e
    ssion:t,ss,de,ed sion:de,d,t,se tion:te,t,e ility:le ity:e,,ous ative:ate,e, sive:de,d,se ive:e,
    ance,ence:,e,ant,ent ancy,ency:ant,ent ant,ent:,e,ate able,ible:e,,ate ing,ed,er,or,est,ure,al,age,ous,ist,ism:e,
    ee:,e ern: ical:y,ic,ics ic:y,e, ery:,e ar: y:e, ise:ize yse:yze our:or tre:ter ican:ica ian:ia ean:ea
""")
_NEGATIVE_PREFIX = re.compile(r"(?:un|non|dis|in|im(?=[mp])|il(?=l)|ir(?=r))(.{4,})")
_SHORTEST_ROOT = 3


def tokenize(text: str) -> list[str]:
    """The words and punctuation marks of a sentence, with their letter case.

    Clitics and the parts of a hyphenated compound are words. Numbers, times and web addresses stay whole.

    >>> tokenize("Ann's well-fed cat didn't wake at 10:30.")
    ['Ann', "'s", 'well', '-', 'fed', 'cat', 'did', "n't", 'wake', 'at', '10:30', '.']
    """
    return _TOKEN.findall(text)


def word_forms(word: str) -> list[str]:
    """How a concept or constant for this word may be spelt, in lower case and likeliest first.

    The list holds the word's lemmas, the number that it names, the words that it derives from, and the word itself.

    >>> word_forms("Decisions")[:2], word_forms("went")[0], word_forms("twelve")[0]
    (['decision', 'decide'], 'go', '12')
    """
    return list(_forms(word.lower()))


def long_numbers(words: Sequence[str]) -> Iterator[tuple[range, float]]:
    """Each number that takes several lower-case words, such as "sixty - two" or "2.5 million", and its positions."""
    start = 0
    while start < len(words):
        end, total, group = start, 0.0, 0.0
        for position in range(start, len(words)):
            word = words[position]
            if position == start and re.fullmatch(r"\d+(\.\d+)?", word):
                group = float(word)
            elif position > start and (word == "-" or (word == "and" and CARDINALS.get(words[end], 0) >= 100)):
                continue
            elif (value := CARDINALS.get(word)) is None:
                break
            elif value >= 1000:
                total, group = total + (group or 1) * value, 0
            elif value == 100:
                group = (group or 1) * value
            elif group % (10 if value < 10 else 100):
                break
            else:
                group += value
            end = position
        if end > start:
            yield range(start, end + 1), round(total + group, 6)
        start = end + 1


@lru_cache(maxsize=100_000)
def lemmas(word: str) -> tuple[str, ...]:
    """The dictionary forms of a lower-case word."""
    if word in _LEMMAS:
        return _LEMMAS[word]
    if not _is_english(word):
        return (simplemma.lemmatize(word, "en").lower(),) if "'" in word[:2] else (word,)
    if not _is_word(word):
        return (word, *_without_ending(word, _INFLECTIONS))
    lemma = simplemma.lemmatize(word, "en").lower()
    # The dictionary takes "sales", "earnings" and "Koreans" for words of their own.
    is_plural = lemma == word and re.search(r"...([^suiw]|[lq]i)(?<!ie|ic)s$", word) and _is_word(word[:-1])
    return (word[:-1], word) if is_plural else (lemma,)


def is_negation_of(word: str, root: str) -> bool:
    """Whether an affix makes the lower-case word the opposite of ``root``, as in "unhappy" and "careless"."""
    has_prefix = bool(_NEGATIVE_PREFIX.match(word)) and word[:3] != root[:3]
    return has_prefix or ("less" in word[3:] and "less" not in root)


@lru_cache(maxsize=100_000)
def _forms(word: str) -> tuple[str, ...]:
    if numeral := _NUMERAL.fullmatch(word):
        return tuple(dict.fromkeys([re.sub(r"^0+(?=\d)|,", "", numeral[1]).replace("−", "-"), word]))
    forms = [*_UNITS.get(word, ()), *lemmas(word.replace("’", "'"))]
    if word in _NUMBERS:
        forms.insert(word in _SELDOM_NUMBERS, str(_NUMBERS[word]))
    forms[:0] = _PLACES.get(forms[0], ())
    roots = [root for form in (*forms, word) for root in _roots(form)]
    deeper = [deep for root in roots for deep in _roots(root)]
    positive = [found[1] for form in (*forms, *roots, *deeper) if (found := _NEGATIVE_PREFIX.fullmatch(form))]
    opposites = [form for stem in positive if _is_word(stem) for form in (*lemmas(stem), *_roots(stem))]
    return tuple(dict.fromkeys([*forms, *roots, *deeper, *opposites, word]))


def _roots(word: str) -> list[str]:
    if not _is_english(word):
        return []
    return [*_ROOTS.get(word, ()), *filter(_is_word, _without_ending(word, _DERIVATIONS))]


def _without_ending(word: str, endings: dict[str, tuple[str, ...]]) -> Iterator[str]:
    """Every way to undo one ending, the longest ending first."""
    for cut in range(2, len(word)):
        stem = word[:cut]
        for replacement in endings.get(word[cut:], ()):
            if len(stem + replacement) >= _SHORTEST_ROOT:
                yield stem + replacement
            if not replacement and len(stem) > _SHORTEST_ROOT and stem[-1] == stem[-2]:
                yield stem[:-1]


def _is_english(word: str) -> bool:
    return word.isascii() and word.isalpha()


def _is_word(word: str) -> bool:
    return simplemma.is_known(word, "en")
