"""The full-text index behind one interface. Only this package knows which engine holds it."""
