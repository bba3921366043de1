//! What code means: the one model that the guard, the rules, prompts, impact, `scan` and `generate` ask.
