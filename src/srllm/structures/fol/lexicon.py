"""Enough English to guess how a predicate's name reads. A wrong guess leaves scope and negation as they are."""

from srllm.structures.english import with_s, word_set

MODALS = word_set("can cannot could may might must shall should will would")

PREPOSITIONS = word_set(
    "about above across after against along among around as at before behind below between by during for from in "
    "inside into near next of off on onto out outside over than through to toward towards under up with within "
    "without"
)

# These are verbs even on their own: Sleep(x).
VERBS = word_set(
    "absorb accept achieve add affect agree allow analyse analyze appear apply arrive ask assess assist attend "
    "attract avoid bark become begin believe belong borrow breathe bring build buy carry celebrate choose collect "
    "combine come communicate compete compose connect consist consume contain contribute convert create defend "
    "deliver depend describe destroy detect determine develop die discover do earn eat educate emit employ enable "
    "encourage enhance enjoy ensure enter examine exceed excel exist explain explore fail feed feel find follow "
    "forget generate get give go grow happen hate have hear hibernate hunt hurt identify improve include inhabit "
    "invent invest involve join jump keep know laugh learn lend like listen live lose love maintain make manage meet "
    "migrate need obey offer operate organise organize own participate pay perform pray prefer prepare prevent "
    "produce promote protect provide publish qualify read receive recommend reduce reflect regulate rely remember "
    "remove represent require run see seek sell send serve shine sing sit sleep smile solve speak specialise "
    "specialize spend stay succeed suffer survive sustain swim take talk teach tell think transmit undergo understand "
    "utilize visit walk want wear win write yell"
)

# These are nouns on their own, Plant(x), but verbs with an object: Plant(x, y), PlantsTrees(x).
NOUNS_OR_VERBS = word_set(
    "act attack beat bite block break burn call capture care catch cause change chase check climb control cook cost "
    "cover cross cut dance decrease design direct display draw drink drive end exercise experience face feature fight "
    "filter fit float flow fly focus form grant guard heat help hit hold host increase influence issue kill lack lay "
    "lead leave lift look measure monitor move orbit paint pass plan plant play practice practise process pull "
    "purchase push put rain reach record release repair report respect rest return review ride rise save search share "
    "show smoke stand start stop store study supply support touch track train transport travel treat trigger trust "
    "turn use vote watch work"
)

# Past tenses that are not passives, with their base forms: WorkedAt(x, y) does not say that x is worked.
ACTIVE_PASTS = {
    f"{verb.removesuffix('e')}ed": verb
    for verb in word_set(
        "appear arrive belong collaborate compete consist contribute debut depend die emigrate exist expire graduate "
        "happen immigrate laugh listen live look migrate originate participate preside remain reside stay subscribe "
        "succeed talk travel wait walk work"
    )
}

# These are as often active as passive: PlayedIn(x, y) may be said of a musician or of a tune.
EITHER_VOICE = word_set(
    "attended checked failed fought invested joined learned left lost moved passed performed played returned served "
    "starred started studied survived taught visited voted won"
)

NATIONALITIES = word_set(
    "african american arab asian australian brazilian british canadian chinese czech dutch egyptian english european "
    "french german greek indian irish italian japanese korean mexican portuguese russian scottish spanish swedish "
    "swiss"
)

PARTICIPLES = word_set(
    "born bought broken built caught chosen done drawn driven eaten found given grown held hidden kept known lost "
    "made paid seen sent shown sold spoken taken taught won worn written"
)

ADJECTIVES = word_set(
    "able afraid alive angry aquatic asleep awake aware bad better big bigger bitter black blue bright brown busy "
    "calm cheap clean clear clever cloudy cold complex cool correct dark dead deep dense dependent different "
    "difficult dirty domestic dry durable east easy efficient electric electronic empty equal even excellent fair "
    "false fast faster fat female flat free fresh friendly full funny furry good great greater green grey happy hard "
    "healthy heavy high higher honest hot huge human hungry ill important independent intelligent kind large larger "
    "late lazy legal less little long longer loud low lower male more mortal narrow new nice north northeast "
    "northwest odd old older open orange organic part pink poor popular present prime proud public purple quick quiet "
    "rainy rare ready real red relevant resistant rich right ripe rough round sad safe salty same secure sharp short "
    "shorter shy sick similar simple slow small smaller smart smooth soft solid sour south southeast southwest spicy "
    "strong sunny sweet tall taller tasty thick thin tiny toxic transparent true ugly unaware warm weak wealthy west "
    "wet white wide wild wise worse wrong yellow young younger"
)

# Nouns that end like an adjective or a participle.
LOOKALIKES = word_set(
    "archive assembly bed being breed building butterfly cable ceiling chemical clothing detective drawing drive "
    "evening executive family festival hive individual jelly journal king manual material meeting morning need olive "
    "painting professional recording relative ring ritual seed shed sibling speed spring string supply table thing "
    "tutorial variable vegetable wedding wing"
)

THIRD_PERSON = {with_s(verb): verb for verb in VERBS | NOUNS_OR_VERBS} | {"has": "have"}
