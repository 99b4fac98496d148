"""Sparse over-parameterisation, SOP (Liu, Zhu, Qu and You 2022).

As a plug-in, it shows parameters with an optimiser of their own, and a score for each pair.
"""

import torch

from lnrc.plugin import Learner, Method, Range


class SOP(Method):
    """Each pair has a term of its own that can absorb a wrong label, so the network need not."""

    name = "sop"
    title = "SOP"

    # The paper starts at 1e-8 and trains for hundreds of epochs. A pair is seen once in each.
    start: float = 1e-3
    rate_u: float = 50
    rate_v: float = 50

    @classmethod
    def space(cls, epochs):
        """Say what Optuna may try."""
        return {name: Range(low=5, high=500, log=True) for name in ("rate_u", "rate_v")}

    def learner(self, setup):
        """Say how to learn."""
        return Absorbing(self, setup)


class Absorbing(Learner):
    """The noise of a pair is s = u² y − v² (1 − y), for its label y as a one-hot vector."""

    def __init__(self, method, setup):
        super().__init__(setup.new_network())
        self.method = method
        self.u = torch.nn.Parameter(method.start * torch.randn(setup.pairs, 1))
        self.v = torch.nn.Parameter(method.start * torch.randn(setup.pairs, 1))

    def own_optimisers(self):
        """Step u and v by plain gradient descent, whose bias keeps the noise sparse."""
        rates = (self.u, self.method.rate_u), (self.v, self.method.rate_v)
        return [torch.optim.SGD([parameter], lr=rate) for parameter, rate in rates]

    def objective(self, logits, batch):
        """Fit the network and u by the cross-entropy, and v by the squared error."""
        f, y = logits.softmax(1), torch.nn.functional.one_hot(batch.labels, 2)
        added, taken = self.u[batch.rows] ** 2 * y, self.v[batch.rows] ** 2 * (1 - y)
        shifted = (f + added - taken.detach()).clamp(min=1e-4)
        cross_entropy = -((shifted * y).sum(1) / shifted.sum(1)).log()
        squared_error = ((f + added).detach() - taken - y).square().sum(1)
        return (cross_entropy + squared_error).mean()

    @torch.no_grad()
    def end_step(self):
        """Project u and v back into [−1, 1]."""
        self.u.clamp_(-1, 1)
        self.v.clamp_(-1, 1)

    def noise_scores(self):
        """Suspect the pairs whose labels needed the most help."""
        return self.u[:, 0] ** 2
