"""Loading any source as features or texts, with labels, ids and a schema."""
