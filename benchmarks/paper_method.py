"""GP-MCEM as Burkhart, Heo and Zavala specify it: their kernel, slice sampler, M-step and stopping rule."""

import numpy as np
from scipy.linalg import cho_solve, lapack, solve_triangular
from scipy.spatial.distance import cdist

from forecaster.maths.gp.exact import factor
from forecaster.maths.gp.gibbs import Sampler, choose_basis
from forecaster.maths.gp.kernel import DRIFT, LENGTHS, MEMORY, NOISE, OFF, SMOOTH, Days, Family

TAU = 0.05  # our choice
MOST_ITERATIONS = 60
DISCARDED_SWEEPS = 20


def family(inputs, y, prior_sd=100.0):
    """θ₀ exp(−|x − x′|² / θ₁) + θ₂ δ on raw inputs with zero mean; p is log θ, all but free of a prior."""
    fixed, ties = np.zeros(LENGTHS + inputs), np.zeros((LENGTHS + inputs, 3))
    fixed[[MEMORY, DRIFT]] = OFF
    fixed[LENGTHS:] = -np.log(2) / 2
    ties[SMOOTH, 0], ties[LENGTHS:, 1], ties[NOISE, 2] = 1, 0.5, 1
    return Family(fixed, ties, np.log([np.mean(y**2), 1000, np.var(y) / 50]), np.full(3, prior_sd))


def days(x):
    return Days(x, np.arange(len(x)), np.ones(len(x)))


def mcem(kernels, p, beliefs, y, samples, rng):
    """Log θ and the iterations used. The E-step is our fast one; the rest is the paper's."""
    at_means, u = days(beliefs.mean), beliefs.draw(rng)
    for iteration in range(1, MOST_ITERATIONS + 1):  # noqa: B007
        kernel = kernels.kernel(p)
        sampler = Sampler(kernel, choose_basis(kernel, at_means, beliefs, u), at_means, beliefs, y)
        drawn = [u := sampler.sweep(u, rng) for _ in range(DISCARDED_SWEEPS + samples)][DISCARDED_SWEEPS:]
        before, p = p, _maximise(p, [beliefs.at(one) for one in drawn], y)
        if np.abs(p - before).sum() < TAU:
            break
    return p, iteration


def _maximise(p, samples, y):
    """The M-step: Newton's method on the samples' mean log likelihood, until a step is small beside τ."""
    for _ in range(20):
        gradients, informations = zip(*(derivatives(p, x, y) for x in samples), strict=True)
        step = np.linalg.solve(sum(informations), sum(gradients))
        p = p + step / max(1, np.abs(step).max())
        if np.abs(step).sum() < TAU / 2:
            break
    return p


def derivatives(p, x, y):
    """The gradient and average information in log θ: `evidence` for this one kernel, which is faster."""
    noise, scaled = np.exp(p[2]), x * np.exp(-p[1] / 2)
    distances = cdist(scaled, scaled, "sqeuclidean")
    covariance = np.exp(p[0] - distances)
    stretch = covariance * distances
    covariance[np.diag_indices(len(y))] += noise
    lower, _ = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    alpha = cho_solve((lower, True), y, check_finite=False)
    pushes = np.column_stack([y - noise * alpha, stretch @ alpha, noise * alpha])
    information = 0.5 * pushes.T @ cho_solve((lower, True), pushes, check_finite=False)
    triangle, _ = lapack.dpotri(lower, lower=True, overwrite_c=True)
    of_noise = noise * triangle.trace()
    traces = np.array([len(y) - of_noise, 2 * np.vdot(triangle.T, stretch), of_noise])
    return 0.5 * (alpha @ pushes - traces), information


def slice_sweep(kernel, beliefs, y, u, rng):
    """Move each day's u in turn by stepping out and shrinking (Neal 2003), with a Cholesky an evaluation."""
    noise = np.diag(kernel.noise_sd(days(beliefs.mean)) ** 2)
    u = u.copy()

    def density(day, value):
        u[day] = value
        x = beliefs.at(u)
        lower = factor(kernel.smooth(x, x) + noise)
        white = solve_triangular(lower, y, lower=True, check_finite=False)
        return -0.5 * (white @ white + np.sum(u**2)) - np.log(lower.diagonal()).sum()

    height = density(0, u[0, 0])
    for day, start in enumerate(u[:, 0].copy()):
        level = height - rng.standard_exponential()
        low = start - 2 * rng.random()
        high = low + 2
        while density(day, low) > level:
            low -= 2
        while density(day, high) > level:
            high += 2
        while (height := density(day, value := rng.uniform(low, high))) < level:
            low, high = (value, high) if value < start else (low, value)
    return u
