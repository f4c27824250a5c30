"""Small corpora for the tests, and plain ways to look at them."""

import random

from skcausal_ling import CooccurrenceVectorizer

WORDS = {
    "NOUN": ["dog", "Cat", "tea", "idée", "#", '"', "NA", "null", "Burgerlijk Wetboek", "/"],
    "VERB": ["see", "give", "over_lopen", "Run"],
    "ADJ": ["old", "red"],
    "ADP": ["to", "in"],
    "PRON": ["she"],
    "PUNCT": [","],
}
LABELS = ["nsubj", "obj", "iobj", "obl", "case", "amod", "conj", "advmod"]


def random_sentences(n_sentences, seed=0):
    """Sentences of tokens with random words and random trees."""
    rng, sentences = random.Random(seed), []
    for _ in range(n_sentences):
        length = rng.randint(1, 9)
        order = rng.sample(range(1, length + 1), length)
        heads = {word: rng.choice(order[:i]) if i else 0 for i, word in enumerate(order)}
        tags = rng.choices(list(WORDS), [4, 4, 1, 2, 1, 1], k=length)
        sentences.append(
            [
                token(
                    rng.choice(WORDS[tag]),
                    tag,
                    heads[i],
                    rng.choice(LABELS) if heads[i] else "root",
                )
                for i, tag in enumerate(tags, 1)
            ]
        )
    return sentences


def token(word, upos, head, deprel):
    return {"form": word, "lemma": word, "upos": upos, "head": int(head), "deprel": deprel}


def parsed(text):
    """Read a sentence written as ``word/TAG/head/relation ...``."""
    return [token(*item.split("/")) for item in text.split()]


def as_conllu(sentences):
    lines = []
    for number, sentence in enumerate(sentences):
        if number % 7 == 0:
            lines.append(f"# newdoc id = d{number // 7}")
        lines.append(f"# sent_id = s{number}")
        lines += [
            "{}\t{form}\t{lemma}\t{upos}\t_\t_\t{head}\t{deprel}\t_\t_".format(i, **word)
            for i, word in enumerate(sentence, 1)
        ]
        lines.append("")
    return "\n".join(lines) + "\n"


def plain_conllu(text):
    """The slow reference reader."""
    sentences = [[]]
    for line in text.split("\n"):
        fields = line.split("\t")
        if not line.strip():
            sentences.append([])
        elif fields[0].isdigit():
            word = token(fields[1].strip(), fields[3], fields[6], fields[7])
            sentences[-1].append(word | {"lemma": fields[2].strip()})
    return [sentence for sentence in sentences if sentence]


def read_back(corpus, names=("form", "lemma", "upos", "head", "deprel")):
    """The corpus as a list of sentences of tokens."""
    sentences = []
    for chunk in corpus.chunks():
        columns = [(chunk.head_ids if n == "head" else chunk[n].strings()).tolist() for n in names]
        tokens = [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]
        sentences += [tokens[a:b] for a, b in zip(chunk.starts, chunk.starts[1:], strict=False)]
    return sentences


def values(corpus, name="form"):
    return [[word[name] for word in sentence] for sentence in read_back(corpus, [name])]


def metadata(corpus):
    tables = (chunk.sentences().to_dict("records") for chunk in corpus.chunks())
    return [{k: v for k, v in row.items() if isinstance(v, str)} for rows in tables for row in rows]


def cells(corpus, context=None, **options):
    """All counts, as {(word, feature): count}."""
    options = {"stop_words": [], "max_features": None} | options
    counts = CooccurrenceVectorizer(corpus, context, **options).fit()
    words, names = counts.words_, counts.get_feature_names_out()
    matrix = counts.transform(words).tocoo()
    keys = zip(words[matrix.row], names[matrix.col], strict=True)
    return dict(zip(keys, matrix.data.tolist(), strict=True))


def alpino(body, sentence=""):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<alpino_ds version="1.3">\n'
        f'<node cat="top" rel="top">\n{body}\n</node>\n'
        f"<sentence>{sentence}</sentence>\n</alpino_ds>\n"
    )


def leaf(rel, begin, word, pos, index=""):
    index = index and f'index="{index}"'
    return f'<node rel="{rel}" begin="{begin}" word="{word}" lemma="{word}" pos="{pos}" {index}/>'


def phrase(rel, cat, *daughters, index=""):
    index = index and f'index="{index}"'
    return f'<node rel="{rel}" cat="{cat}" {index}>' + "\n".join(daughters) + "</node>"


# Jan en Piet proberen naar Den Haag te rijden .
ALPINO = alpino(
    phrase(
        "--",
        "smain",
        phrase(
            "su",
            "conj",
            leaf("cnj", 0, "Jan", "name"),
            leaf("crd", 1, "en", "vg"),
            leaf("cnj", 2, "Piet", "name"),
            index=1,
        ),
        leaf("hd", 3, "proberen", "verb"),
        phrase(
            "vc",
            "ti",
            leaf("cmp", 7, "te", "comp"),
            phrase(
                "body",
                "inf",
                '<node rel="su" index="1"/>',
                phrase(
                    "ld",
                    "pp",
                    leaf("hd", 4, "naar", "prep"),
                    phrase(
                        "obj1", "mwu", leaf("mwp", 5, "Den", "name"), leaf("mwp", 6, "Haag", "name")
                    ),
                ),
                leaf("hd", 8, "rijden", "verb"),
            ),
        ),
    )
    + leaf("--", 9, ".", "punct"),
    "Jan en Piet proberen naar Den Haag te rijden.",
)
VERTICAL = (
    '<doc id="a" year="1999">\n<u who="Ann &amp; Bob">\n<s id="1">\nDogs\tNNS\tdog\n<g/>\n'
    "bark\tVBP\tbark\n.\tSENT\t.\n<\tSYM\t<\n</s>\n</u>\n<s>\n#\t#\t#\nPhasmids\tNP\t<unknown>\n</s>\n"
    '</doc>\n<doc id="b">\n<s>\nCats\tNNS\tcat\n</s>\n</doc>\n'
)
