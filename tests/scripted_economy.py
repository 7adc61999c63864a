"""An economy whose every frame is written out by a test."""

import vmt_playback as vmt


def sale(seller, buyer, good, units, paid, money="cash"):
    amounts = {"quantity_from_agent1": units, "quantity_from_agent2": paid}
    return vmt.TradeRecord(0, seller, buyer, good, money, **amounts)


class Script:
    def __init__(self, frames, metadata, agents):
        self._frames, self._metadata, self._agents, self._step = frames, metadata, agents, 0

    def step(self):
        self._step += 1


class ScriptAdapter(vmt.HostAdapter):
    def _given(self, cls):
        return [each for each in self.host._frames[self.host._step] if isinstance(each, cls)]

    def metadata(self):
        return self.host._metadata

    def agents(self):
        blank = map(vmt.PlaybackAgentState, range(self.host._agents))
        return self._given(vmt.PlaybackAgentState) or list(blank)

    def trades(self):
        return self._given(vmt.TradeRecord)

    def transfers(self):
        return self._given(vmt.TransferRecord)

    def market_orders(self):
        return self._given(vmt.OrderRecord)

    def model_values(self):
        return {name: value for values in self._given(dict) for name, value in values.items()}


def record_script(stem, frames, *, agents=6, level=None, **metadata):
    """Record a list of frames, each a list of agents, records and dicts of the model's values."""
    script = Script(frames, metadata, agents)
    with vmt.record(script, stem, adapter=ScriptAdapter, level=level):
        for _ in frames[1:]:
            script.step()
    return stem
