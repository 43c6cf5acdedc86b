"""Rivals, run by `harness.run_peer` in the environment that `make peers` builds."""
