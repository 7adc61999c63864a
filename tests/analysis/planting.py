"""Running the bundled economy with a fault planted in it."""

from tests.runs import simulation
from vmt_recorder import record
from vmt_sim.world.agent import Agent


class Rooted(Agent):
    __slots__ = ()

    def walk_toward(self, x, y):
        return False


class Pacing(Agent):
    __slots__ = ()

    def walk_toward(self, x, y):
        self.x ^= 1
        return True


class Circling(Agent):
    __slots__ = ()

    def walk_toward(self, x, y):
        if (self.x + self.y) % 2:
            self.x ^= 1
        else:
            self.y ^= 1
        return True


def become(kind, *ids):
    def plant(sim):
        for agent_id in ids:
            sim.agents[agent_id].__class__ = kind

    return plant


def gift(agent_id, good, units=1):
    def plant(sim):
        sim.agents[agent_id].home_inventory[good] += units

    return plant


def record_with(stem, plants, *, name="baseline", steps=120, level="ECONOMIC", **overrides):
    """`plants` maps a step to what is done to the simulation just before that step."""
    sim = simulation(name, **overrides)
    with record(sim, stem, level=level):
        for step in range(1, steps + 1):
            if step in plants:
                plants[step](sim)
            sim.step()
    return stem


def alone(stem, suffix, folder):
    """One file of a pair, copied to where the other cannot be found."""
    folder.mkdir(exist_ok=True)
    path = folder / f"{stem.name}{suffix}"
    path.write_bytes(stem.with_suffix(suffix).read_bytes())
    return path


def damage(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)
    return path
