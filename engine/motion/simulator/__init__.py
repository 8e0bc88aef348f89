"""A simulated cohort, for the demo and for tests. It supports no claim about real accuracy."""

from engine.motion.simulator.cohort import DEVICE, SimulatedTrial, simulate_cohort
from engine.motion.simulator.faults import Fault

__all__ = ["DEVICE", "Fault", "SimulatedTrial", "simulate_cohort"]
