"""Plans how a transformer is split over a machine's GPUs. `docs/planner.md` gives the formulas."""
