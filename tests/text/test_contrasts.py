"""Near sentences that say different things are told from true duplicates."""

from pathlib import Path

import pytest

from pytreerae.text.contrasts import claims_of, claims_of_text, contradict
from pytreerae.text.tree import Tree, flat_tree

EVERYDAY = Path(__file__).parents[1] / "inputs" / "everyday"

DIFFERENT = """
It is −5 outside. | It is 5 outside.
It is minus five outside. | It is five outside.
The balance is -$40. | The balance is $40.
Take 50 mg daily. | Take 5.0 mg daily.
Take 50 mg daily. | Take 50 g daily.
Take 5mg/kg. | Take 5mg/l.
Take two tablets. | Take three tablets.
Take it once a day. | Take it twice a day.
It costs $20. | It costs €20.
It costs 3 million. | It costs 3 billion.
Set it to 40°C. | Set it to 40°F.
We meet at 9 a.m. | We meet at 9 pm
We meet on Monday. | We meet on Tuesday.
It is on the first floor. | It is on the second floor.
It is due on 03/04/2021. | It is due on 04/03/2021.
They won 3-1. | They won 1-3.
Order 123456789012345678901234567890123 left. | Order 123456789012345678901234567890124 left.
We have 2 cats and 3 dogs. | We have 3 cats and 2 dogs.
I can log in. | I can’t log in.
it does work | it doesnt work
She has been there. | She has never been there.
There is a fee. | There is no fee.
Somebody called. | Nobody called.
The pump started. | The pump failed to start.
The water is safe. | The water is unsafe.
The code is valid. | The code is invalid.
The seat is used. | The seat is unused.
A smoking room | A non-smoking room
It is useful. | It is useless.
Enable the firewall. | Disable the firewall.
Prices rose in May. | Prices fell in May.
Turn it on on Monday. | Turn it off on Monday.
Take it before meals. | Take it after meals.
The hot room is dry. | The cold room is wet.
He did not say it was safe. | He said it was not safe.
The dog chased the cat. | The cat chased the dog.
The big dog bit a small boy. | A small boy bit the big dog.
The dog bit the man. | The dog was bitten by the man.
I owe you money. | You owe me money.
Anna is taller than Ben. | Ben is taller than Anna.
Move it from account A to account B. | Move it from account B to account A.
Trains from Leeds | Trains to Leeds
Convert PDF to Word | Convert Word to PDF
"""
ALIKE = """
It costs 1,000 dollars. | It costs $1000.
It costs $2.50. | It costs 2.5 dollars.
It costs $3 million. | It costs 3,000,000 dollars.
Two hundred and twenty-one came. | 221 came.
It is minus five outside. | It is -5 outside.
Take 50mg. | Take 50 milligrams.
It rose 5%. | It rose five per cent.
Read pages 10-20. | Read pages 10 to 20.
We meet on March 3rd at 9:00. | We meet on 3 March at 9.
COVID-19 spreads. | Covid 19 spreads.
One man came. | A man came.
I CAN'T LOG IN | I cannot log in.
I don&#39;t know. | <p>I do not know.</p>
I have no money. | I don't have any money.
I like neither tea nor milk. | I don't like tea or milk.
It is not safe. | It is unsafe.
I could not pay. | I was unable to pay.
I am not worried at all. | I am not at all worried.
It's cold, isn't it? | It is cold.
The dog chased the cat. | The cat was chased by the dog.
Flights from Lisbon to Oslo | Flights to Oslo from Lisbon
On Monday, Anna called Ben. | Anna called Ben on Monday.
Anna and Ben left. | Ben and Anna left.
Paris is the capital of France. | The capital of France is Paris.
Anna gave Ben the book. | Anna gave the book to Ben.
If it rains, we stay. | We stay if it rains.
How do I change my PIN? | How can I change my PIN number?
"""


def pairs_in(text, separator=" | "):
    return [line.split(separator) for line in text.strip().splitlines()]


def everyday_pairs(pattern):
    paths = sorted(EVERYDAY.glob(pattern))
    assert paths
    return [pair for path in paths for pair in pairs_in(path.read_text("utf-8"), "\t")]


def claims_without_edges(text):
    words = text.split()
    return claims_of(flat_tree(words, [True] * len(words)))


def parsed(text):
    """From `word/head/relation` for each word."""
    words, heads, relations = zip(*(word.split("/") for word in text.split()), strict=True)
    return Tree(words, [int(head) for head in heads], relations)


@pytest.mark.parametrize("read", [claims_of_text, claims_without_edges])
@pytest.mark.parametrize(("first", "second"), pairs_in(DIFFERENT) + everyday_pairs("differ_*"))
def test_other_numbers_negation_or_roles_contradict(read, first, second):
    assert contradict(read(first), read(second))
    assert contradict(read(second), read(first))
    assert not contradict(read(first), read(first))


@pytest.mark.parametrize(("first", "second"), pairs_in(ALIKE) + everyday_pairs("same_*"))
def test_true_duplicates_do_not(first, second):
    assert not contradict(claims_of_text(first), claims_of_text(second))
    assert not contradict(claims_of_text(second), claims_of_text(first))


def test_a_tree_shows_roles_that_word_order_hides():
    active = parsed("Dogs/2/nsubj chase/0/root cats/2/obj")
    reworded = parsed("Cats/2/nsubj pursue/0/root dogs/2/obj")
    assert not contradict(claims_of_text(active.text), claims_of_text(reworded.text))
    assert contradict(claims_of(active), claims_of(reworded))


@pytest.mark.parametrize("agent", ["obl:agent", "obl"])
def test_a_passive_has_the_roles_of_its_active(agent):
    active = claims_of(parsed("Dogs/2/nsubj chase/0/root cats/2/obj"))
    passive = "{}/3/nsubj:pass are/3/aux:pass pursued/0/root by/5/case {}/3/" + agent
    assert not contradict(active, claims_of(parsed(passive.format("Cats", "dogs"))))
    assert contradict(active, claims_of(parsed(passive.format("Dogs", "cats"))))


def test_a_tagged_negator_counts_in_any_language():
    plain = parsed("Er/2/nsubj kommt/0/root")
    negated = parsed("Er/2/nsubj kommt/0/root nicht/2/advmod")
    negated.features[2] = "Polarity=Neg"
    assert contradict(claims_of(plain), claims_of(negated))


@pytest.mark.parametrize("text", ["", " ", "-", "not", "9" * 5000, "٣ ½ x²", "million " * 3000])
def test_odd_text_agrees_with_itself(text):
    assert not contradict(claims_of_text(text), claims_of_text(text))
    assert not contradict(claims_of(Tree()), claims_of(Tree()))
