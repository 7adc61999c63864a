"""Frames for tests: arbitrary ones, and a plain sequence whose content follows from the step."""

from hypothesis import strategies as st

from vmt_recorder import (
    Phase,
    PlaybackAgentState,
    PlaybackFrame,
    PlaybackRecorder,
    PlaybackResourceState,
    TradeRecord,
)
from vmt_recorder.model.frames import Edge

numbers = st.one_of(
    st.integers(-3, 40),
    st.integers(-(2**53), 2**53),
    st.floats(),
    st.integers(-9999, 9999).map(lambda n: n * 0.01),
)
ids = st.integers(0, 6) | st.integers(-(2**63) + 1, 2**63 - 1)
words = st.sampled_from(["fish", "apples", "a.b", ""]) | st.text(max_size=4)
amounts = st.dictionaries(words, numbers, max_size=3)
agents = st.builds(
    PlaybackAgentState,
    id=ids,
    x=st.none() | numbers,
    y=st.none() | numbers,
    carrying_inventory=amounts,
    home_inventory=amounts,
    home_x=st.none() | numbers,
    partner_id=st.none() | ids,
    utility=st.none() | st.floats(),
    utility_function_type=st.none() | words,
    utility_parameters=amounts,
    target=st.none() | st.tuples(numbers, numbers),
    action=st.sampled_from([None, "move", "trade"]),
    label=st.none() | words,
    attributes=amounts,
    states=st.dictionaries(words, words, max_size=2),
    heading=st.none() | numbers,
    links=st.dictionaries(words, st.lists(ids, min_size=1, max_size=3).map(tuple), max_size=2),
)
edges = st.builds(Edge, ids, ids, *[st.floats(-9, 9)] * 4)
resources = st.builds(PlaybackResourceState, numbers, numbers, words, numbers)


@st.composite
def runs(draw):
    """Frames drawn from a small cast, so that agents stay, change, leave and come back."""
    cast = draw(st.lists(agents, min_size=1, max_size=6))
    stock = draw(st.lists(resources, min_size=1, max_size=5))
    links = draw(st.lists(edges, max_size=3))
    chance = draw(st.randoms(use_true_random=True))
    in_order = draw(st.booleans())
    trade = draw(st.tuples(ids, ids, words, words, st.none() | st.floats()))
    frames, step = [], draw(st.sampled_from([0, 7, 2**37]))
    for _ in range(draw(st.sampled_from([1, 2, 5, 33, 70]))):
        alive = list({a.id: a for a in chance.sample(cast, chance.randint(0, len(cast)))}.values())
        frames.append(
            PlaybackFrame(
                step,
                sorted(alive, key=lambda agent: agent.id) if in_order else alive,
                chance.choices(stock, k=chance.randint(0, 4)),
                [TradeRecord(step, *trade, quantity_from_agent2=2.5)] * chance.randint(0, 2),
                chance.choice([None, Phase("open"), Phase("shut", trade=False)]),
                chance.sample(links, chance.randint(0, len(links))),
            )
        )
        step += chance.choice([1, 1, 1, 9])
    return frames


def frame_at(step):
    walkers = [
        PlaybackAgentState(n, (n + step) % 9, n, {"fish": step // 3}, utility=(step + n) ** 0.5)
        for n in range(3)
    ]
    return PlaybackFrame(step, walkers, [PlaybackResourceState(step % 5, 1, "fish")])


def write_frames(path, steps, **options):
    with PlaybackRecorder(path, **options) as recorder:
        recorder.record_metadata({"seed": 5})
        for step in steps:
            recorder.record_frame(step, frame_at(step))
    return path
