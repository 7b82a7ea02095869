"""Objects and references as columns, whatever they came from: their weight on a VM, and who keeps them."""
