"""Tables that outgrow memory."""
