"""The tables of lemminflect are read as it reads them, and spaCy is left alone."""

import subprocess
import sys

# In a new process, with a stand-in for a spaCy in which the user has registered `inflect`.
SPACY = """
import sys, types

def set_extension(name, **options):
    if name in taken:
        raise ValueError(f"Extension '{name}' already exists on Token")

tokens = types.SimpleNamespace(Token=types.SimpleNamespace(set_extension=set_extension))
sys.modules["spacy"] = types.SimpleNamespace(__version__="3.8.0", tokens=tokens)
"""
INFLECT = """
taken = ["inflect"]
from pytreerae.tasks.paraphrase.english.morphology import inflect

print(inflect("wrote", "VBN"), "lemminflect" in sys.modules)
"""
COMPARE = """
taken = []
import gzip, lemminflect
from pytreerae.tasks.paraphrase.english.dictionary import forms_of, lemmas_of

rows = gzip.open(lemminflect.config.lemma_lu_fn, "rt", encoding="utf-8").readlines()[::STEP]
rows += open(lemminflect.config.lemma_overrides_fn).readlines()
rows += open(lemminflect.config.infl_overrides_fn).readlines()
words = {row.split(",")[0].lower() for row in rows}
words |= {"be", "can", "dare", "may", "must", "ought", "shall", "will", "qwzx"}
for word in words:
    for upos in ("NOUN", "VERB"):
        assert forms_of(word, upos) == lemminflect.getAllInflections(word, upos), word
        lemmas = lemminflect.getAllLemmas(word, upos).get(upos, ())
        assert lemmas_of(word, upos) == list(lemmas), word
print(len(words))
"""


def output_of(program):
    done = subprocess.run([sys.executable, "-c", SPACY + program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_inflecting_registers_nothing_with_spacy():
    assert output_of(INFLECT) == "written False"


def test_the_tables_give_what_lemminflect_gives():
    assert int(output_of("STEP = 20" + COMPARE)) > 2000
