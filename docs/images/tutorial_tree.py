"""Draw the tutorial's tree: python docs/images/tutorial_tree.py parsed/bio_bernoulli.conllu"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

SENTENCE, FIRST, LAST = "bio_bernoulli-16-1", 5, 11

lines = Path(sys.argv[1]).read_text("utf-8").split(f"{SENTENCE}\n")[1].splitlines()
_, ax = plt.subplots(figsize=(7, 2.6))
for line in lines[FIRST : LAST + 1]:
    place, form, _, tag, _, _, head, relation = line.split("\t")[:8]
    place, head = int(place), int(head)
    ax.text(place, -0.1, f"{form}\n{tag.lower()}", ha="center", va="top")
    if FIRST <= head <= LAST:
        colour, height = "C3" if relation == "nmod:poss" else "0.4", abs(head - place)
        start = head + (0.3 if place > head else -0.3) / height
        ax.plot([start, start, place, place], [0, height, height, 0.1], colour, lw=1)
        ax.plot(place, 0.1, "v", color=colour, ms=5)
        ax.text((start + place) / 2, height + 0.08, relation, ha="center", color=colour)
ax.set(ylim=(-1, 4.5))
ax.axis("off")
plt.savefig(Path(__file__).with_name("tutorial-tree.png"), dpi=100, bbox_inches="tight")
