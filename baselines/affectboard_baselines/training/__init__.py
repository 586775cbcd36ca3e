"""What all networks share: epochs, seeds, checkpoints and the optimiser."""
