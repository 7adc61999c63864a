"""Record Mesa's Sugarscape with its trades, then watch it: vmt-playback sim_runs/sugarscape."""

from mesa.examples.advanced.sugarscape_g1mt.agents import Trader
from mesa.examples.advanced.sugarscape_g1mt.model import SugarscapeG1mt

from vmt_recorder import MesaAdapter, TradeRecord, record

ledger = []
sell_spice = Trader.sell_spice


def welfare(trader):
    return trader.calculate_welfare(trader.sugar, trader.spice)


def sell_spice_and_log_trade(seller, buyer, sugar, spice):
    """Make a trade and add it to the ledger, since the model does not keep who gave what."""
    before = welfare(seller), welfare(buyer)
    sell_spice(seller, buyer, sugar, spice)
    ledger.append(
        TradeRecord(
            step=seller.model.steps,
            agent1_id=seller.unique_id,
            agent2_id=buyer.unique_id,
            good_from_agent1="spice",
            good_from_agent2="sugar",
            agent1_utility_before=before[0],
            agent1_utility_after=welfare(seller),
            agent2_utility_before=before[1],
            agent2_utility_after=welfare(buyer),
            quantity_from_agent1=spice,
            quantity_from_agent2=sugar,
        )
    )


def latest_trades(model):
    trades = ledger.copy()
    ledger.clear()
    return trades


Trader.sell_spice = sell_spice_and_log_trade
model = SugarscapeG1mt(initial_population=120)
adapter = MesaAdapter(model, goods=["sugar", "spice"], utility=welfare, trades=latest_trades)

with record(model, "sim_runs/sugarscape", adapter=adapter, mode="overwrite"):
    for _ in range(40):
        model.step()

trades = sum(model.datacollector.model_vars["Trade Volume"])
print(f"{len(model.agents)} traders survive, after {trades} trades.")
