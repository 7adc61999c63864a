"""Small economies with no space, written frame by frame."""

from vmt_recorder import PlaybackAgentState, PlaybackFrame, PlaybackRecorder

FIRMS = 101, 102, 103


def write_frames(path, frames, **metadata):
    """`frames` gives each step's agents, or its whole frame."""
    with PlaybackRecorder(path) as recorder:
        recorder.record_metadata(metadata)
        for step, frame in enumerate(frames):
            whole = frame if isinstance(frame, PlaybackFrame) else PlaybackFrame(step, frame, [])
            recorder.record_frame(step, whole)
    return path


def agent(agent_id, kind, *position, states=None, links=None, **attributes):
    return PlaybackAgentState(
        agent_id,
        *position,
        kind=kind,
        attributes=attributes,
        states=states or {},
        links=links or {},
    )


def town(employers, firms=FIRMS):
    """Households that work as `employers` says and buy from all firms. Each has its id in money."""
    households = [
        agent(
            n, "Household", money=n, links={"sellers": firms, "employer": (firm,) if firm else ()}
        )
        for n, firm in employers.items()
    ]
    return households + [agent(n, "Firm", money=50, price=n - 100) for n in firms]


def jobs(count=30):
    """Every tenth household is out of work, and the rest are dealt to the firms in turn."""
    return {n: FIRMS[n % 3] if n % 10 else None for n in range(1, count + 1)}
