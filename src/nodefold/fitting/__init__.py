"""What surrounds every method: parameters, the session, cost, small components and the families' drivers."""
