"""Self-play PPO (Schulman et al., 2017). Read it in this order:

selfplay.py     an iteration: the three steps below, and what a run stores between iterations
rollout.py      play many games with the policy, and record each decision
advantages.py   how much better each decision turned out than the critic expected
update.py       epochs of gradient steps on minibatches: the sample, the loss (the clipped
                surrogate objective, the value loss, the entropy bonus and the KL to the magnet),
                and the Muon optimiser
magnet.py       the slowly moving copy of the policy that makes self-play settle
"""
