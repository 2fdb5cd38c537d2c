"""What the protocol and Google allow: shared by the checker and the builder."""
